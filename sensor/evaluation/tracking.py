"""Measures how well people are followed, by IDF1 (Ristani et al., 2016) and by how soon each appears."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import mode

import numpy as np
from lap import lapjv

from sensor.actors import boxes
from sensor.core.steps import DEFAULT_STRIDE, FRAME_RATE
from sensor.evaluation.observations import Observations, Places
from sensor.evaluation.true_tracks import TrueTracks

MATCH_IOU = 0.5


@dataclass(frozen=True)
class Following:
    """These counts can be added up over videos."""

    true_boxes: int
    found_boxes: int
    same_identity: int  # boxes that match, under the best one-to-one pairing of people with actors
    people: int  # who are fully in view at some time
    delays: list[float]  # of those among them who got an actor of their own


def follow(true: TrueTracks, seen: Observations, duration: float) -> Following:
    together: Counter[tuple[int, str]] = Counter()
    first_actor: dict[int, str] = {}
    true_count = found_count = 0
    for time, places in _steps(seen.places, duration):
        people = {person: box.clip(0, 1) for person, box in true.at(time).items() if boxes.area(box.clip(0, 1)) > 0}
        found = [place for place in places.actors if place.kind == "person"] if places else []
        true_count, found_count = true_count + len(people), found_count + len(found)
        if not people or not found:
            continue
        ious = boxes.overlap(np.array(list(people.values()))[:, None], np.array([place.box for place in found]))
        matches = sorted(np.argwhere(ious.round(6) >= MATCH_IOU).tolist(), key=lambda pair: -ious[*pair])
        for person, actor in ((list(people)[row], found[column].actor) for row, column in matches):
            together[person, actor] += 1
            if person not in first_actor and actor not in first_actor.values():
                first_actor[person] = actor
    appeared = {sighting.actor: sighting.at for sighting in reversed(seen.sightings)}
    in_view = true.fully_in_view()
    delays = [appeared[actor] - in_view[p] for p, actor in first_actor.items() if p in in_view and actor in appeared]
    return Following(true_count, found_count, _best_pairing(together), len(in_view), delays)


def _steps(messages: list[Places], duration: float) -> Iterator[tuple[float, Places | None]]:
    """A step without actors sends no message, but its true boxes count. Most messages are one step apart."""
    gaps = [round((later.start - earlier.start) * FRAME_RATE) for earlier, later in pairwise(messages)]
    stride = mode([*filter(None, gaps), DEFAULT_STRIDE][::-1])
    sent = {int(each.start * FRAME_RATE / stride): each for each in messages}
    ticks = round(duration * FRAME_RATE)
    for index in sorted(sent.keys() | range(-(-ticks // stride))):
        start, end = index * stride, min((index + 1) * stride, ticks)
        yield (sent[index].start, sent[index]) if index in sent else ((start + end) / 2 / FRAME_RATE, None)


def _best_pairing(together: Counter[tuple[int, str]]) -> int:
    if not together:
        return 0
    people, actors = {person for person, _ in together}, {actor for _, actor in together}
    table = np.array([[together[person, actor] for actor in actors] for person in people])
    return round(-float(lapjv(-table, extend_cost=True)[0]))
