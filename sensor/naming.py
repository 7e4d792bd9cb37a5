"""The labelling stage as `analyze` and the daemon use it: a job in, an event out."""

from dataclasses import dataclass

from sensor.config.settings import Settings
from sensor.errors import InputError
from sensor.events import Embedding, Event, unnamed
from sensor.inference.cards import Card, load_card
from sensor.inference.store import ModelStore
from sensor.labeling.evidence import Evidence

LABELS_PER_EVENT = 5


@dataclass(frozen=True)
class LabelJob:
    event: Event  # the `closed` event of the proposal
    evidence: Evidence


@dataclass(frozen=True)
class Named:
    event: Event
    embedding: Embedding | None = None


def labeler_cards(settings: Settings) -> list[Card]:
    """The models to pull before a Namer starts."""
    if settings.labeler != "siglip":
        raise InputError(f"there is no labeler called '{settings.labeler}'; choose siglip")
    return [load_card("siglip")]


class Namer:
    def __init__(self, settings: Settings) -> None:
        from sensor.inference.siglip import ImageTower, TextTower
        from sensor.labeling.image_text import ImageTextLabeler

        store, runtime = ModelStore(settings.models_dir), settings.runtime()
        self._labeler = ImageTextLabeler(ImageTower(store, runtime), TextTower(store, runtime))
        self.provider = self._labeler.provider
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        """Takes up new phrases. If it raises, the old ones stay."""
        for camera in (None, *settings.cameras):
            self._labeler.prepare(settings.phrases(camera))
        self._settings = settings

    def name(self, job: LabelJob, hurry: bool = False) -> Named | None:
        """None if there is nothing new to say; never for a `closed` proposal."""
        if not job.evidence.moments:
            return Named(unnamed(job.event, "no pictures"))
        naming = self._labeler.name(job.evidence, self._settings.phrases(job.event["camera"]), hurry)
        labels = [{"name": name, "score": round(score, 4)} for name, score in naming.labels[:LABELS_PER_EVENT]]
        event = {**job.event, "type": "labeled", "action": naming.action, "labels": labels, "box": naming.box}
        return Named(event, naming.embedding)

    def close(self) -> None:
        """Called once, when no job will follow."""
