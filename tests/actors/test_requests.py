"""When a camera requests looks: fewer pictures under load, and extra looks at a fall only where a phrase needs them."""

import numpy as np
import pytest

from sensor.actors.requests import BackOff
from sensor.naming.cues.switches import ALL_SWITCHES
from tests.actors.world import Figure, Street, going

NO_DROP = ALL_SWITCHES - {"drop"}


def watching_for(cues):
    street = Street()
    street.pipeline.watch_for(cues)
    return street


def test_pictures_thin_with_the_wait_and_recover_after_it():
    back_off, gaps = BackOff(), []
    for time in range(20):
        back_off.note_waiting(time) if time < 8 else back_off.end_wait()
        gaps.append(back_off.seconds(time))
    assert gaps == [0] * 2 + [0.45] * 4 + [0.75] * 7 + [0] * 7


def test_someone_near_gets_fewer_looks_where_no_phrase_needs_a_drop_even_after_a_break():
    def looks(cues):
        street = watching_for(cues).watch(lambda time: [], 1)
        street.watch(lambda time: going(time, (3, 0.1), (13, 0.9)), 13, since=2)
        assert len(street.of("gone")) == 1
        return len(street.looks)

    assert looks(NO_DROP) < 0.75 * looks(ALL_SWITCHES)


@pytest.mark.parametrize(("cues", "cuts"), [(frozenset({"drop"}), 1), (NO_DROP, 0)])
def test_a_proposal_is_cut_at_a_fall_only_where_a_phrase_needs_a_drop(cues, cuts):
    def script(time):
        upright = going(time, (1, 0.3), (6, 0.5), height=0.15, width=0.03)
        return upright if time < 6 else [Figure(0.52, height=0.05, width=0.085)]

    started = watching_for(cues).watch(script, 6.9, flush=False).of("started")
    assert sum(event["at"] > 6 for event in started) == cuts


@pytest.mark.parametrize("score", [0.99, 0], ids=["seen lying", "lost by the detector"])
def test_someone_who_falls_is_followed_whatever_the_phrases(score):
    def script(time):
        height, width = np.interp(time, (5, 5.8), (0.4, 0.1)), np.interp(time, (5, 5.8), (0.08, 0.25))
        fallen = Figure(0.5, height=height, width=width, score=0.99 if time < 5.4 else score)
        return going(time, (1, 0.1), (5, 0.5)) if time < 5 else [fallen]

    ((_, end),) = watching_for(frozenset()).watch(script, 25).spans()
    assert end > 24
