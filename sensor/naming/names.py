"""From scores to what events say: the action, the labels, and all that pass or are withheld."""

import numpy as np

from sensor.config.phrases import Phrases
from sensor.core.events import Action, Name, PlacedAction, ScoredPhrase
from sensor.core.steps import Vector
from sensor.naming.records import Sighted

LABELS_PER_EVENT = 5
MAX_ACTIONS = 64  # in one event; the best of each phrase comes first


def actions_in(sighting: Sighted, phrases: Phrases, thresholds: Vector) -> tuple[list[Action], list[Action]]:
    """Those of one actor, and those that are withheld."""

    def listed(scores: Vector) -> list[Action]:
        return [Action(phrases[i].name, _rounded(scores[i])) for i in _passing(scores, thresholds)[:MAX_ACTIONS]]

    return listed(sighting.scores), listed(_withheld(sighting.scores, sighting.untaught, thresholds))


def name_of(
    sightings: list[Sighted],
    phrases: Phrases,
    thresholds: Vector,
    objects: dict[int, list[str]],
    top: int = LABELS_PER_EVENT,
) -> Name:
    """A phrase has the score of whoever shows it best. The action is among the labels even if it ranks low."""
    if not sightings:
        return Name(None, [], None, [])
    table = np.stack([sighting.scores for sighting in sightings])
    scores, best = table.max(axis=0), table.argmax(axis=0)
    order: list[int] = np.argsort(-scores, kind="stable").tolist()
    action = next(iter(_passing(scores, thresholds)), None)
    shown = order[:top] if action is None or action in order[:top] else [*order[: top - 1], action]
    labels = [ScoredPhrase(phrases[index].name, _rounded(scores[index]), objects.get(index)) for index in shown]

    def box(row: int, index: int) -> list[float] | None:
        corners = sightings[row].boxes[index]
        return [round(side, 3) for side in corners] if corners else None

    def placed(table: Vector) -> list[PlacedAction]:
        pairs = [(row, index) for row, own in enumerate(table) for index in _passing(own, thresholds)]
        pairs.sort(key=lambda pair: (pair[0] != table[:, pair[1]].argmax(), -table[pair]))
        return [
            PlacedAction(phrases[index].name, _rounded(table[row, index]), sightings[row].actor, box(row, index))
            for row, index in pairs[:MAX_ACTIONS]
        ]

    withheld = placed(_withheld(table, np.stack([sighting.untaught for sighting in sightings]), thresholds))
    main = order[0] if action is None else action
    return Name(
        None if action is None else phrases[action].name, labels, box(best[main], main), placed(table), withheld
    )


def _withheld(scores: Vector, untaught: Vector, thresholds: Vector) -> Vector:
    return np.asarray(untaught * ((scores < thresholds) | (scores == 0)), np.float32)


def _passing(scores: Vector, thresholds: Vector) -> list[int]:
    """Best first. A phrase that cannot be said of something does not pass even a threshold of 0."""
    (passing,) = ((scores >= thresholds) & (scores > 0)).nonzero()
    return sorted(passing.tolist(), key=lambda index: -scores[index])


def _rounded(score: float) -> float:
    return float(f"{score:.4g}")
