"""A `Watcher`'s stages, with a scripted detector and a labeler that names nothing."""

from types import SimpleNamespace

import pytest

from sensor.config.settings import Settings
from sensor.core.steps import Step
from sensor.naming.jobs import WatchedCues
from sensor.pipeline import chain
from sensor.pipeline.camera import MAX_GAP_SECONDS, Models
from sensor.pipeline.inbox import Inbox
from sensor.pipeline.inline import unanswered
from tests.actors.world import Street, going, painted
from tests.proposals.world import ROOM, STEP, filmed
from tests.support.daemon import broken_promises


def test_a_model_that_fails_after_a_gap_loses_no_ending(monkeypatch):
    def fail(*_):
        raise RuntimeError("out of memory")

    def push(index, time):
        street._time, street._figures = time, going(time, (2, 0.1), (30, 2))
        picture = filmed(painted(street._figures, ROOM), index)
        stages.push(Step(time, time + STEP, picture), time, 1e9 + time)

    street, inbox = Street(), Inbox("sensor", with_tracks=False)
    namer = SimpleNamespace(name=lambda job: unanswered(job, "no labeler"), close=lambda: None)
    namer.watched = WatchedCues({None: frozenset()})
    monkeypatch.setattr(Models, "open", lambda settings: Models(street, street))
    monkeypatch.setattr(chain, "Namer", lambda settings: namer)
    stages = chain.Chain(Settings(rules={"someone": {"kinds": ["person"]}}), "door", inbox)
    for index in range(24):
        push(index, index * STEP)
    events = inbox.take()
    assert {"appeared", "started", "alert"} <= {event["type"] for event in events}

    street.detect = street.extract = fail
    push(24, 24 * STEP + 2 * MAX_GAP_SECONDS)
    with pytest.raises(RuntimeError, match="out of memory"):
        inbox.take()
    stages.end()
    assert broken_promises(events + inbox.take()) == []
