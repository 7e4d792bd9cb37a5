"""Tells people of the alerts whose rules name a destination, and decides what follows when its service fails."""

import logging
import time
from contextlib import AbstractContextManager

import msgspec
from msgspec.structs import replace

from sensor.config.names import among
from sensor.config.settings import Settings
from sensor.core.events import Alert, Cleared, Event, EventMap, StatusChange, as_map, from_map
from sensor.outputs import courier, set_aside, wording
from sensor.outputs.follower import Destination, Unreachable
from sensor.outputs.outbox import Letter, Outbox
from sensor.outputs.present import LATE_SECONDS, Present
from sensor.outputs.roster import Entry, delivering
from sensor.outputs.status import Host

log = logging.getLogger(__name__)

TRIES_IN_TURN, SILENT_TRIES_IN_TURN = 5, 2  # before later messages go ahead; one with no answer may take long
DOUBLINGS_IN_AN_OUTAGE = 3  # of the pause, so that a message follows within minutes of the service's return


def notifying(host: Host) -> AbstractContextManager[None]:
    def addresses(settings: Settings) -> dict[str, str]:
        return {name: own.url.get_secret_value() for name, own in settings.notify.items()}

    return delivering(host, "notify", addresses, Messenger)


class Messenger(Destination):
    """It sends only once it has read all that waits in the journal, and so knows a storm for what it is."""

    def __init__(self, present: Present, entry: Entry) -> None:
        self._present, self._entry, self._name, memory = present, entry, entry.name, entry.memory
        self._outbox = memory["outbox"] = msgspec.convert(memory.get("outbox", {}), Outbox)
        # The ends of alerts about cameras that were still offline when the sensor stopped.
        self._dark: dict[str, EventMap] = memory.setdefault("dark", {})
        self._settings = entry.settings()
        self._own = self._settings.notify[entry.name]
        self._in_hand: tuple[Letter, int] | None = None  # with its number of events
        self._progress: courier.Progress = {}
        self._problem = "the service did not take them"
        self._shortfall: str | None = None  # of the last message that was sent
        self._given_up = 0
        for letter in self._outbox.letters:
            letter.due = 0.0  # by the clock of an earlier run

    def tend(self) -> None:
        if (settings := self._entry.settings()) is not self._settings:
            if (own := settings.notify[self._name]) != self._own:
                self._in_hand = None
            self._settings, self._own, self._given_up, self._shortfall = settings, own, 0, None
            self._outbox.keep_paces_of(settings.rules)
            for letter in self._set_aside():
                letter.due = 0.0
        if self._given_up:
            self.warning = f"gave up on {self._given_up} message(s), which the log names; check the service, and reload"
        elif aside := self._set_aside():
            self.warning = f"{len(aside)} message(s) wait for another try: {self._problem}"
        else:
            self.warning = self._shortfall

    def holds_events(self) -> bool:
        return bool(self._outbox.letters)

    def deliver(self, event: Event) -> bool:
        if isinstance(event, StatusChange) and event.state == "online" and event.camera in self._dark:
            ended = from_map(self._dark.pop(event.camera) | {"reason": "ended"})
            event = replace(ended, journal=event.journal, seq=event.seq, at_utc=event.at_utc)
        if isinstance(event, Alert | Cleared) and among(event.notify, [self._name]):
            if wording.is_about_outages(event, self._settings):
                self._dark.pop(event.camera, None)
                if isinstance(event, Cleared) and event.reason == "stopped":
                    self._dark[event.camera] = as_map(event)
            if isinstance(event, Alert) or self._is_worth_telling(event):
                self._outbox.add(event, time.monotonic(), self._present.marked(event).late)
        return False  # the outbox is saved with the position, so until then a crash only has it read again

    def send_held(self) -> bool:
        letter = self._outbox.next_due(time.monotonic())
        if letter is None:
            return False
        if self._in_hand != (letter, letter.events):
            self._in_hand, self._progress = (letter, letter.events), {}
        note = wording.note_for(letter, self._settings, self._is_late(letter))
        failure, shortfall = courier.send(self._own, note, self._progress), None
        if failure:
            self._count_try(letter, failure)
            out_of_turn = letter.tries >= TRIES_IN_TURN
            if note.jpeg and not failure.general and (out_of_turn or failure.is_about_the_content()):
                shortfall = f"the last message went without its picture, since {failure.problem}"
                failure = courier.send(self._own, note._replace(jpeg=None), self._progress)
            if failure and not out_of_turn:
                raise Unreachable(failure.problem)
        if failure is None:
            self._sent(letter, shortfall)
        elif failure.partial:  # one who cannot be reached must not silence the others
            self._sent(letter, f"the last message did not reach everyone, since {failure.problem}")
        else:
            self._postpone(letter, failure.problem)
        return True

    def _is_worth_telling(self, end: Cleared) -> bool:
        if wording.is_about_outages(end, self._settings):
            return end.reason == "ended"
        # Only someone who waits for an all-clear needs to hear that none will come.
        return self._own.all_clear and end.reason in ("ended", *wording.UNKNOWN_ENDS)

    def _is_late(self, letter: Letter) -> bool:
        """A summary is meant to wait."""
        on_time = (
            letter.held and letter.events > 1 and not letter.tries and time.monotonic() - letter.due < LATE_SECONDS
        )
        return self._present.marked(letter.event()).late and not on_time

    def _sent(self, letter: Letter, shortfall: str | None) -> None:
        self._outbox.letters.remove(letter)
        self._shortfall = shortfall
        for other in self._set_aside():
            if not other.at_fault:
                other.at_fault, other.due = True, 0.0

    def _count_try(self, letter: Letter, failure: courier.Failure) -> None:
        """Raises Unreachable for trouble that any other message would meet too."""
        if failure.general and not failure.partial:
            raise Unreachable(failure.problem)
        letter.tries += 1
        if failure.status is None and letter.tries >= SILENT_TRIES_IN_TURN:
            letter.tries = max(letter.tries, TRIES_IN_TURN)

    def _postpone(self, letter: Letter, problem: str) -> None:
        retries = letter.tries - TRIES_IN_TURN
        pause = set_aside.pause_after(retries if letter.at_fault else min(retries, DOUBLINGS_IN_AN_OUTAGE))
        letter.due, self._problem = time.monotonic() + pause, problem
        about = f"notify {self._name}: the message about event {letter.latest['seq']}"
        if not retries:
            log.warning("%s is set aside, and will be tried again: %s", about, problem)
        elif letter.at_fault and retries >= set_aside.MAX_TRIES:
            log.error("%s is given up: %s", about, problem)
            self._outbox.letters.remove(letter)
            self._given_up += 1

    def _set_aside(self) -> list[Letter]:
        return [letter for letter in self._outbox.letters if letter.tries >= TRIES_IN_TURN]
