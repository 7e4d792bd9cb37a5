"""Finds the past alerts that a wrong mark would have withheld, by naming their stored pictures again with it."""

from sensor.config.names import plain
from sensor.config.phrases import Phrase
from sensor.config.settings import Settings
from sensor.core.events import Alert
from sensor.naming.lessons import Lessons, Marked
from sensor.naming.lessons_store import TAUGHT_MARKS, marked
from sensor.naming.records import Record, Sighted, sightings
from sensor.naming.registry import open_space
from sensor.naming.scoring import Space
from sensor.naming.thresholds import threshold_of
from sensor.storage.marking import Draft, PastAlert
from sensor.storage.marks import Marks


def withheld_alerts(settings: Settings, draft: Draft, past: list[PastAlert]) -> list[Alert]:
    """Takes the alerts that `marking.other_alerts` found comparable, of which there must be one at least."""
    mark, marks = draft.mark, Marks(settings.data_folder())
    settings = settings.model_copy(update={"labeler": draft.samples[0].space.partition("/")[0]})
    space, key = open_space(settings), plain(mark.phrase)
    listed = (each for each in settings.phrases(mark.camera) if plain(each.name) == key)
    phrase = next(listed, None) or Phrase(name=mark.phrase)
    threshold = threshold_of(phrase, settings)
    others = [each for each in marks.in_force(mark.camera, mark.phrase) if each.id != mark.id][: TAUGHT_MARKS - 1]
    earlier = [marked(space, each, marks.samples(each.mark)) for each in others]
    new = marked(space, mark, draft.samples)

    def withheld_by(taught: list[Marked]) -> set[str]:
        lessons = Lessons(space, {key: lambda: taught})
        return {each.alert.alert for each in past if _is_withheld(space, lessons, each, phrase, threshold)}

    # What it withholds alone, and what it withholds only together with earlier marks.
    found = withheld_by([new, *(each for each in earlier if each.right)])
    found |= withheld_by([new, *earlier]) - withheld_by(earlier) if earlier else set()
    return [each.alert for each in past if each.alert.alert in found]


def _is_withheld(space: Space, lessons: Lessons, past: PastAlert, phrase: Phrase, threshold: float) -> bool:
    own: list[Sighted] = []
    for stored, corners in past.records:
        record = Record.unpacked(stored.vector, space.view_bytes)
        box = (corners[0], corners[1], corners[2], corners[3]) if corners else None
        for form in {record, record._replace(view=b"")}:  # an actor's own events take no account of the whole view
            own += (each for each in sightings(space, form, (phrase,), box, lessons) if each.actor in past.actors)
    taught = max((each.scores[0] for each in own), default=0)
    untaught = max((each.untaught[0] for each in own), default=0)
    return bool(taught < min(threshold, untaught))  # the threshold may have been lower when it fired
