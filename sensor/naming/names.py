"""Turns verdicts into the fields of events: the action, the labels, and all that pass or are withheld."""

from collections.abc import Callable

import numpy as np

from sensor.core.events import Action, Name, PlacedAction, ScoredPhrase
from sensor.core.steps import Vector
from sensor.naming.decider import Decider, Verdict

LABELS_PER_EVENT = 5
MAX_ACTIONS = 64  # in one event; the best of each phrase comes first


def actions_in(verdict: Verdict, decider: Decider) -> tuple[list[Action], list[Action]]:
    """Returns the actions of one actor, and those that marks withhold."""
    phrases, thresholds = decider.phrases, decider.thresholds

    def listed(scores: Vector) -> list[Action]:
        return [Action(phrases[i].name, _rounded(scores[i])) for i in _passing(scores, thresholds)[:MAX_ACTIONS]]

    return listed(verdict.scores), listed(_withheld(verdict.scores, verdict.untaught, thresholds))


def name_of(
    verdicts: list[Verdict], decider: Decider, objects: Callable[[int], list[str] | None], top: int = LABELS_PER_EVENT
) -> Name:
    """Returns a proposal's name, in which a phrase has the score of whoever shows it best.

    The action is among the labels even if it ranks low. `objects` gives those behind a phrase, by its index.
    """
    if not verdicts:
        return Name(None, [], None, [])
    phrases, thresholds = decider.phrases, decider.thresholds
    table = np.stack([verdict.scores for verdict in verdicts])
    scores, best = table.max(axis=0), table.argmax(axis=0)
    order: list[int] = np.argsort(-scores, kind="stable").tolist()
    action = next(iter(_passing(scores, thresholds)), None)
    shown = order[:top] if action is None or action in order[:top] else [*order[: top - 1], action]
    labels = [ScoredPhrase(phrases[index].name, _rounded(scores[index]), objects(index)) for index in shown]

    def box(row: int, index: int) -> list[float] | None:
        corners = verdicts[row].boxes[index]
        return [round(side, 3) for side in corners] if corners else None

    def placed(table: Vector) -> list[PlacedAction]:
        pairs = [(row, index) for row, own in enumerate(table) for index in _passing(own, thresholds)]
        pairs.sort(key=lambda pair: (pair[0] != table[:, pair[1]].argmax(), -table[pair]))
        return [
            PlacedAction(phrases[index].name, _rounded(table[row, index]), verdicts[row].actor, box(row, index))
            for row, index in pairs[:MAX_ACTIONS]
        ]

    withheld = placed(_withheld(table, np.stack([verdict.untaught for verdict in verdicts]), thresholds))
    main = order[0] if action is None else action
    return Name(
        None if action is None else phrases[action].name, labels, box(best[main], main), placed(table), withheld
    )


def _withheld(scores: Vector, untaught: Vector, thresholds: Vector) -> Vector:
    return np.asarray(untaught * ((scores < thresholds) | (scores == 0)), np.float32)


def _passing(scores: Vector, thresholds: Vector) -> list[int]:
    """Returns the phrases that pass, best first. One that cannot be said of a subject fails even a threshold of 0."""
    (passing,) = ((scores >= thresholds) & (scores > 0)).nonzero()
    return sorted(passing.tolist(), key=lambda index: -scores[index])


def _rounded(score: float) -> float:
    return float(f"{score:.4g}")
