from dataclasses import replace
from unittest import mock

import pytest

from sensor.config.settings import Settings
from sensor.daemon.features_worker import FeaturesWorker
from sensor.daemon.label_queue import MAX_WAITING, LabelQueue
from sensor.daemon.labeler_worker import LabelerWorker
from sensor.naming.cues.switches import Haste
from sensor.naming.jobs import FinalJob, LiveJob
from sensor.naming.observations import SubjectType
from sensor.naming.subjects import Subject
from sensor.pipeline.camera import Outcome
from tests.support.events import new_event


def view(drop):
    return Subject(SubjectType.ACTOR, "a", 0, [], (0, 0, 1, 1), haste=Haste(drop if drop > 0.15 else 0))


def job(kind, name, camera="door"):
    event = new_event(kind, camera, id=name)
    return (
        FinalJob(event, "s", None) if kind == "closed" else LiveJob(camera, "s", 0, 0, frozenset("a"), [view(0)], event)
    )


def test_jobs_keep_their_order_and_a_cameras_newest_live_one_takes_the_place_of_its_last():
    queue = LabelQueue()
    jobs = [job("updated", "a"), job("closed", "z", "yard"), job("updated", "b", "yard"), job("updated", "c")]
    for now, waiting in enumerate(jobs):
        queue.add(waiting, now)
    assert [queue.take(4).job for _ in range(len(queue))] == [jobs[3], jobs[1], jobs[2]]


def test_a_proposal_that_closes_keeps_its_last_views():
    queue = LabelQueue()
    jobs = [job("updated", "a"), job("closed", "a"), job("updated", "b"), job("updated", "c")]
    for now, waiting in enumerate(jobs):
        queue.add(waiting, now)
    assert [queue.take(4).job for _ in range(len(queue))] == [jobs[0], jobs[3], jobs[1]]


def test_the_views_of_a_fall_wait_for_a_labeler_that_is_late_and_come_once_each():
    queue = LabelQueue()
    for now, drop in enumerate([0, 0.2, 0.4, 0.6, None, 0.5, 0.3, 0.1, 0]):
        queue.add(replace(job("updated", "a"), subjects=[] if drop is None else [view(drop)]), now)
    assert [[each.haste.fleeting for each in queue.take(9).job.subjects] for _ in range(len(queue))] == [
        [0.4],
        [0.6],
        [0.5],
        [0],
    ]


def test_a_fall_goes_ahead_of_what_has_waited_a_little_longer_but_not_of_all_that_waits():
    queue = LabelQueue()
    for now, camera in [(0, "old"), (2, "yard"), (2.5, "street")]:
        queue.add(job("updated", "a", camera), now)
    queue.add(replace(job("updated", "b", "hall"), subjects=[view(0.5)]), 3)
    assert [queue.take(3).job.camera for _ in range(4)] == ["old", "hall", "yard", "street"]


def test_quick_live_jobs_do_not_hide_that_final_ones_are_slow():
    queue = LabelQueue()
    for kind, seconds in [("closed", 1), *[("updated", 0.01)] * 10]:
        queue.add(job(kind, "a"), 0)
        queue.done(queue.take(0), seconds)
    for name in "bcd":
        queue.add(job("closed", name), 0)
    assert queue.take(0).hurried


def test_new_phrases_are_put_to_a_camera_that_asks_nothing():
    queue = LabelQueue()
    queue.add(job("updated", "a"), 0)
    queue.take(0)
    queue.ask_again(100)
    assert not queue.is_behind(100)
    ticket = queue.take(100)
    assert (ticket.job.present, ticket.job.subjects, ticket.job.proposal, ticket.made_at) == ({"a"}, [], None, 0)


def test_new_phrases_are_not_put_to_a_stream_that_has_ended():
    labeler = LabelerWorker(Settings(), None, mock.Mock())
    features, queue = FeaturesWorker(Settings(), None, mock.MagicMock(), labeler, mock.Mock(), {}), labeler.queue
    for camera in ("removed", "resumed"):
        features.on_message(Outcome(camera, 0, jobs=[job("updated", "a", camera)]))
    features.on_message(Outcome("removed", 1, broke=True))
    features.on_message(Outcome("resumed", 9, jobs=[job("updated", "b", "resumed")], broke=True))
    while queue:
        queue.take(0)
    queue.ask_again(100)
    assert [queue.take(100).job.camera for _ in range(len(queue))] == ["resumed"]


@pytest.mark.parametrize(
    ("seconds", "at_once", "hurried"),
    [(0.2, 5, []), (0.55, 4, [0, 1]), (5, 1, []), (5, 2, [0, 1])],
)
def test_it_hurries_only_when_a_queue_would_make_names_late(seconds, at_once, hurried):
    queue = LabelQueue()
    queue.add(job("closed", "first"), -seconds)
    queue.done(queue.take(-seconds), 0)
    for number in range(at_once):
        queue.add(job("closed", str(number)), 0)
    now, found = 0, []
    while queue:
        ticket = queue.take(now)
        now += seconds / 4 if ticket.hurried else seconds
        queue.done(ticket, now)
        found += [int(ticket.job.event.id)] * ticket.hurried
    assert found == hurried


def test_it_gives_up_on_the_oldest_when_full_and_on_a_job_that_keeps_killing_the_labeler():
    queue = LabelQueue()
    for number in range(MAX_WAITING + 1):
        queue.add(replace(job("closed", str(number)), views=[]), 0)
    queue.add(job("closed", "without pictures"), 0)
    assert [ticket.job.event.id for ticket in queue.hopeless(0)] == ["0"]
    queue.put_back(queue.take(0))
    assert queue.hopeless(0) == []
    queue.put_back(queue.take(0))
    assert [ticket.job.event.id for ticket in queue.hopeless(0)] == ["1"]
    assert len(queue.hopeless(1000)) == MAX_WAITING


@pytest.mark.parametrize("kind", ["closed", "updated"])
def test_it_is_behind_while_a_job_has_long_waited_for_its_turn(kind):
    queue = LabelQueue()
    queue.add(job(kind, "a"), 0)
    queue.add(job(kind, "b", "yard"), 4)
    assert [queue.is_behind(now) for now in (4, 6)] == [False, True]
    queue.take(6)
    assert not queue.is_behind(6)


def test_a_job_without_pictures_is_not_given_up_to_make_room_for_pictures():
    queue = LabelQueue()
    queue.add(job("closed", "without pictures"), 0)
    for number in range(MAX_WAITING + 2):
        queue.add(replace(job("closed", str(number)), views=[]), 0)
    assert [ticket.job.event.id for ticket in queue.hopeless(0)] == ["0", "1"]
    assert [queue.take(0).job.event.id for _ in range(2)] == ["without pictures", "2"]


def test_a_camera_at_which_boxes_keep_dropping_does_not_have_every_turn():
    queue, served = LabelQueue(), []
    for now in range(8):
        for _ in range(2):
            queue.add(replace(job("updated", "a", "busy"), subjects=[view(0.5)]), now)
        queue.add(job("updated", "b", "calm"), now)
        served.append(queue.take(now).job.camera)
    assert served == ["busy", "calm"] * 4


def test_the_live_job_that_a_killed_labeler_had_is_asked_once_more():
    queue = LabelQueue()
    queue.add(fall := replace(job("updated", "a"), subjects=[view(0.5)]), 0)
    queue.put_back(queue.take(0))
    again = queue.take(1)
    assert again.job is fall
    queue.put_back(again)
    assert not queue
