"""Ranks stored proposals for the console. It runs in a helper process, so the daemon never holds the text model."""

from typing import TYPE_CHECKING, NamedTuple

from sensor.config.phrases import Phrase
from sensor.config.settings import Settings
from sensor.core.events import Event
from sensor.core.steps import Box
from sensor.storage.past import Selection

if TYPE_CHECKING:
    from sensor.naming.search import Search

_loaded: "tuple[Settings, Search] | None" = None  # kept for the next search with the same settings


class Ranking(NamedTuple):
    hits: list[tuple[Event, float, str | None, Box | None]]  # as `naming.search.Hit`, which the daemon must not import
    threshold: float | None  # that the phrase has, unless it is given its own; a likeness has none


def rank(settings: Settings, sought: Phrase | str, every: bool, chosen: Selection, limit: int) -> Ranking:
    """What is `sought` is a phrase, or the id of what the results should look like."""
    from sensor.naming.search import Filter, Search  # only the helper process may import the models

    global _loaded
    if _loaded is None or _loaded[0] != settings:
        _loaded = settings, Search(settings)
    search = _loaded[1]
    only = Filter([chosen.camera] if chosen.camera else (), chosen.since, chosen.until, chosen.kind, chosen.zone)
    if isinstance(sought, Phrase):
        hits, threshold = search.rank(sought, only, limit, every), search.threshold(sought)
    else:
        hits, threshold = search.like(sought, only, limit, every), None
    return Ranking([(hit.event, hit.score, hit.actor, hit.box) for hit in hits], threshold)
