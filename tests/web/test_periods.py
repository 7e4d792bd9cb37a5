"""Periods go by when things happened; the feed of a long episode; and when nothing was watched."""

import os
import random
from unittest import mock

import pytest

from sensor.daemon.publisher import Publisher
from sensor.storage import outages, schema
from sensor.storage.past import Past
from sensor.storage.past_episodes import tally
from tests.web.stage import new_id
from tests.web.test_past import NOON, all_pages


def sitting(stage, count, falls=(), episode=None, began=NOON):
    """One episode of proposals of 5 s, back to back."""
    episode = episode or new_id()
    names = ("falling down" if n in falls else "sitting" for n in range(count))
    return [stage.proposal(name, "door", episode, began + 6 + 5 * n, 5.0 * n) for n, name in enumerate(names)]


@pytest.mark.parametrize("own_times", [True, False])
def test_a_period_finds_what_happened_in_it_however_late_that_was_named(stage, own_times):
    ids = {"id": new_id(), "episode": new_id(), "start": 25.0}
    if own_times:
        ids["start_utc"] = NOON + 25
    end = {"end": 28.0} | ({"end_utc": NOON + 28} if own_times else {})
    stage.publish("started", at=26.0, at_utc=NOON + 26, **ids)
    stage.appear(start=25.0, at_utc=NOON + 26)
    stage.publish("closed", at=30.0, at_utc=NOON + 30, **ids, **end)
    Publisher("box", stage.journal, mock.Mock()).end_everything()  # months later
    for since, until, count in [(20, 29, 1), (25.5, 25.6, 1), (0, 25, 0), (29, 1e9, 0)]:
        period = {"since": NOON + since, "until": NOON + until}
        assert len(all_pages(stage, **period)) == len(stage.get("events.json", **period)) == count
        assert len(stage.get("actors", **period)["actors"]) == count
        assert stage.get("timeline", bins=1, **period)["cameras"][0]["proposals"][0] == count
    assert stage.get("events.json", type="all", since=NOON + 31) == []


def test_an_alert_is_exported_for_as_long_as_it_stood(stage):
    stage.clear(stage.alert(NOON, held=10), 60, told_after=9000)
    for offset, count in [(-11, 0), (-9, 2), (59, 2), (61, 0)]:
        assert len(stage.get("events.json", type="all", since=NOON + offset, until=NOON + offset + 0.5)) == count


def test_the_cover_of_a_long_episode_is_its_fall_unless_the_filters_leave_that_out(stage):
    events = sitting(stage, 200, falls=(20, 50))
    for chosen, index in [
        ({}, 50),
        ({"until": NOON + 200}, 20),
        ({"action": "sitting"}, 199),
        ({"since": NOON + 300}, 199),
    ]:
        (episode,) = all_pages(stage, **chosen)
        assert (episode["cover"]["id"], episode["headline"]["name"]) == (events[index]["id"], events[index]["action"])
    falls = stage.get(f"episodes/{episode['episode']}", action="falling down")["proposals"]
    assert [each["start_utc"] for each in falls] == [NOON + 100, NOON + 250]


@pytest.mark.parametrize("chosen", [{}, {"action": "falling down"}, {"action": "never"}, {"until": NOON + 40}])
def test_a_page_of_the_feed_takes_no_more_work_once_an_episode_is_longer(stage, monkeypatch, chosen):
    steps, real = [], schema.open_for_reading

    def counting(folder):
        database = real(folder)
        database.set_progress_handler(lambda: steps.append(1), 20)
        return database

    def work():
        steps.clear()
        stage.get("episodes", **chosen)
        return len(steps)

    monkeypatch.setattr(schema, "open_for_reading", counting)
    stage.proposal("walking", at_utc=NOON - 100)
    episode = sitting(stage, 50, falls=[2])[0]["episode"]
    short = work()
    sitting(stage, 400, episode=episode, began=NOON + 250)
    assert 0 < work() <= 1.1 * short


def test_the_index_of_episodes_follows_whatever_expires(stage):
    dice, episodes = random.Random(3), [new_id() for _ in range(4)]
    left = [stage.proposal(dice.choice("abc"), episode=dice.choice(episodes), at_utc=NOON + 5 * n) for n in range(40)]
    dice.shuffle(left)
    while left:
        with stage.journal.amending() as database:
            database.execute("DELETE FROM events WHERE seq = ?", (left.pop()["seq"],))
            for episode in ("", *episodes):
                names = sorted(each["action"] for each in left if episode in ("", each["episode"]))
                assert sorted(tally(Past([database]), episode, "action").elements()) == names
            assert database.execute("SELECT count(*) FROM episodes").fetchone()[0] == len({e["episode"] for e in left})


def gaps(stage, camera="door"):
    (row,) = stage.get("timeline", camera=camera, since=NOON - 10, until=NOON + 100)["cameras"]
    return [(round(gap["start_utc"] - NOON), round(gap["end_utc"] - NOON), gap["reason"]) for gap in row["gaps"]]


def test_the_timeline_tells_of_a_lost_camera_a_pause_and_a_crash(stage):
    for seconds, state in [(0, "online"), (10, "offline"), (20, "online")]:
        stage.publish("status", at_utc=NOON + seconds, state=state, reason="no answer")
    stage.publish("status", "yard", at_utc=NOON, state="online")
    for seconds in (28, 29, 30, 40, 41):
        with mock.patch.object(outages, "time", mock.Mock(time=lambda seconds=seconds: NOON + seconds)):
            stage.journal.note_watching()
    os.utime(stage.data_dir / outages.PULSE_FILE, (NOON + 50,) * 2)
    stage.stop()
    stage.start()
    known = [(-10, 0, outages.NOT_YET), (10, 20, "no answer"), (30, 40, outages.NOT_LOOKING)]
    assert gaps(stage) == [*known, (50, 100, outages.NOT_RUNNING)]
    stage.fill_disk()
    stage.publish("status", at_utc=NOON + 70, state="online")
    for _ in ("unstored", "stored"):
        assert gaps(stage) == [*known, (50, 70, outages.NOT_RUNNING)]
        stage.fill_disk(False)
        stage.journal.maintain()
    assert gaps(stage, "yard")[1:] == [known[2], (50, 100, outages.NOT_RUNNING)]
