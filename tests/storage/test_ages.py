"""Events and media expire by the time that has really passed, whatever the wall clock does."""

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sensor.config.service import JournalSettings, MediaSettings
from sensor.core.events import as_map
from sensor.outputs.checkpoint import Checkpoint
from sensor.storage.journal import Journal
from sensor.storage.media import MediaFolder
from sensor.storage.sweeper import Sweeper
from tests.outputs.host import Host
from tests.support.events import new_event
from tests.support.webhooks import Receiver

DAY, YEAR = 86400, 365 * 86400


class Box:
    """Stores each thing as an event and as a clip of 0.4 MB, and keeps both for 14 days."""

    def __init__(self, folder, machine, media_mb=100):
        self.folder, self.machine, self.media = folder, machine, MediaFolder(folder)
        self.limits = MediaSettings(max_days=14, max_mb=media_mb)
        self.start()

    def start(self):
        self.journal = Journal(self.folder, "box", JournalSettings(max_days=14), live=True)
        self.sweeper = Sweeper(self.folder)
        self.tend()

    def tend(self):
        self.journal.maintain()
        self.sweeper.sweep(self.limits)

    def store(self, tend=True):
        seq = self.journal.append(new_event("status", "door", "door.mp4", 0.0)).seq
        with (path := self.media.make_room_for(self.media.clip("e" * 16, seq))).open("wb") as file:
            file.truncate(400_000)
        os.utime(path, (self.machine.wall,) * 2)
        if tend:
            self.tend()
        return seq

    def restart(self, meanwhile, crash=False):
        self.journal._database.close() if crash else self.journal.close()
        meanwhile()
        self.start()

    def clips(self):
        return [round(part.start) for part in self.media.clips("e" * 16)]

    def kept(self):
        self.tend()
        assert [event.seq for event in self.journal.after(0, 999).events] == self.clips()
        return self.clips()

    def forget_ages(self):
        """As in a folder of version 0.1.0."""
        for name in ("journal.ages", "media.ages"):
            (self.folder / name).unlink()


@pytest.fixture
def box(tmp_path, machine):
    box = Box(tmp_path, machine)
    yield box
    box.journal.close()


def test_a_clock_that_is_corrected_ages_nothing_and_real_time_still_does(box, machine):
    box.store()
    machine.wait(10 * DAY)
    box.tend()
    box.restart(lambda: machine.reboot(-50 * YEAR))
    box.store()
    machine.wall += 50 * YEAR
    box.store()
    assert box.kept() == [1, 2, 3]
    box.restart(machine.reboot)
    machine.wait(3.9 * DAY)
    assert box.kept() == [1, 2, 3]
    machine.wait(0.2 * DAY)
    assert box.kept() == [2, 3]
    machine.wait(10 * DAY)
    assert box.kept() == []


@pytest.mark.parametrize("crash", [False, True])
@pytest.mark.parametrize("ahead", [20 * DAY, 9 * YEAR])
def test_one_start_with_the_clock_ahead_takes_nothing_and_keeps_nothing_for_ever(box, machine, ahead, crash):
    box.store(), box.store()
    box.restart(lambda: machine.reboot(ahead), crash)
    box.store()
    assert box.kept() == [1, 2, 3]
    box.restart(lambda: machine.reboot(-ahead), crash)
    machine.wait(13.9 * DAY)
    assert box.store() == 4 and box.kept() == [1, 2, 3, 4]
    machine.wait(0.2 * DAY)
    assert box.kept() == [4]


def test_time_passes_while_the_sensor_is_stopped_or_the_machine_is_off(box, machine):
    box.store()
    box.restart(lambda: machine.wait(10 * DAY))
    box.store()
    box.restart(lambda: machine.reboot(5 * DAY))
    assert box.kept() == [2]
    box.restart(lambda: machine.wait(YEAR))
    assert box.kept() == []


@pytest.mark.parametrize("step", [-3 * YEAR, -3600])
def test_at_the_cap_the_newest_clips_stay_when_the_clock_is_set_back(tmp_path, machine, step):
    box = Box(tmp_path, machine, media_mb=1.3)
    for index in range(8):
        machine.wait(20)
        machine.wall += step if index == 3 else 0
        seq = box.store(tend=index != 2)
        if index == 4:
            box.restart(machine.reboot)
        assert box.clips() == list(range(max(1, seq - 2), seq + 1))
    box.journal.close()


@pytest.mark.parametrize(
    ("off", "kept"), [(60, [3, 4]), (5 * DAY, [4]), (100 * DAY, []), (9 * YEAR, [3, 4]), (-50 * YEAR, [3, 4])]
)
def test_what_was_stored_before_ages_were_kept_goes_by_its_stamps_without_the_leaps(box, machine, off, kept):
    for days in (0, 200, 30, 10):
        machine.wait(days * DAY)
        box.store(tend=False)
    box.restart(lambda: (box.forget_ages(), machine.reboot(off)))
    assert box.kept() == kept
    machine.wait(14.1 * DAY)
    assert box.kept() == []


def test_damaged_records_of_ages_are_made_anew(box, machine):
    box.store()
    machine.wait(10 * DAY)
    box.restart(lambda: [(box.folder / name).write_text("x" * 999) for name in ("journal.ages", "media.ages")])
    assert box.kept() == [1]
    machine.wall += 30 * DAY
    box.restart(lambda: None)
    assert box.kept() == [1]
    machine.wait(5 * DAY)
    assert box.kept() == []


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-YEAR * 5, YEAR * 5), st.booleans()), max_size=8))
def test_exactly_what_is_past_its_age_goes_however_the_clock_is_stepped(machine, steps):
    machine.wall = 2e9
    with tempfile.TemporaryDirectory() as folder:
        box, stored_at = Box(Path(folder), machine), {}
        for periods, step, restart in steps:
            stored_at[box.store()] = machine.uptime
            machine.wall = 2e9 + step
            if restart:
                box.restart(lambda: None)
            machine.wait(periods * 3 * DAY)
            assert box.kept() == [seq for seq, when in stored_at.items() if machine.uptime - when < 14 * DAY]
        box.journal.close()


def test_an_alert_that_waits_outlasts_its_age_until_it_is_delivered(tmp_path, machine):
    with Receiver() as receiver:
        settings = f"webhooks.alarm = {{url = '{receiver.url}', secret = '{receiver.secret}'}}"
        with Host(tmp_path, settings) as host:
            host.publish("status")
            host.settle("webhook alarm")
            receiver.answer = lambda _: 503
            alert = host.publish(action="walking")
            host.problem("webhook alarm")
            machine.wait(91 * DAY)
            host.journal.maintain()
            assert list(map(as_map, host.journal.after(0, 9).events)) == [alert]
            receiver.answer = lambda _: 200
            host.settle("webhook alarm")
            host.journal.maintain()
            assert [event["seq"] for event in receiver.events] == [2] and host.journal.after(0, 9).events == []


def test_an_output_that_began_with_the_clock_ahead_does_not_wait_for_that_day(tmp_path, machine):
    Checkpoint(began=machine.wall + 9 * YEAR).save(tmp_path / "mark")
    assert Checkpoint.load(tmp_path / "mark").began == machine.wall
