"""Reads the journal behind the daemon, in a thread, so that a slow or absent reader never slows the sensor."""

import bisect
import logging
import math
import random
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from sensor.core.events import Event, is_denied
from sensor.outputs.checkpoint import Checkpoint
from sensor.outputs.status import OutputStatus
from sensor.storage.journal import Journal, Page
from sensor.storage.run_clock import LossWarning, RunClock

log = logging.getLogger(__name__)

PAGE_EVENTS = 200
POLL_SECONDS = 0.1  # while there is nothing to deliver; it adds to an alert's delay
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.5, 30.0  # doubling: quick after a hiccup, and sparing in an outage
SAVE_SECONDS = 5.0  # for a position that only passed over events; reading those again does no harm
QUIET_SECONDS = 300.0  # between log lines about trouble
STOP_SECONDS = 2.0
KEPT_POSITIONS = 100  # one for each journal that it has followed


class Unreachable(Exception):
    """Asks the follower to try again later. The message is for the log and /healthz, so it must hold no secret."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds  # until the next try, if the destination knows better than the back-off


class Forbidden(Unreachable):
    """The destination was reached, and does not allow what was asked."""


class Destination:
    """A place that events go to. Only its follower's thread calls it, and any call but `close` may raise Unreachable.

    A call returns True to have the checkpoint saved at once, as after something was sent.
    """

    warning: str | None = None  # trouble that does not hold events up

    def poll(self) -> bool | None:
        """Takes up new settings and keeps a connection alive. It is called often, and before any events are read."""

    def deliver(self, event: Event) -> bool:
        """Sends the event, queues it or ignores it. After Unreachable, the same event comes again."""
        raise NotImplementedError

    def send_queued(self) -> bool:
        """Tries one queued delivery. It is called when no event is waiting."""
        return False

    def close(self) -> None:
        """Ends the connection, if there is one. It is called once, at the end."""


class Follower:
    """Hands each live event to one destination, at least once and in order. A new checkpoint begins at the present."""

    def __init__(
        self,
        name: str,
        journal: Journal,
        destination: Destination,
        checkpoint: Checkpoint,
        path: Path | None = None,
        clock: RunClock | None = None,
    ) -> None:
        self._name = name
        self._journal = journal
        self._destination = destination
        self.checkpoint, self._clock = checkpoint, clock
        self._path, self._saving = path, threading.Lock()
        self._wake, self._stopping = threading.Event(), False
        self._saved_at = self._logged_at = -math.inf
        self._unsaved, self._save_problem = True, ""
        self._logged_trouble = self._abandoned = False
        self.status = OutputStatus()
        self._locate(journal.after(0, 0))
        self._save()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def retry_now(self) -> None:
        """Cuts the back-off short, as after a change of the settings."""
        self._logged_at = -math.inf
        self._wake.set()

    def stop(self) -> None:
        """Asks the thread to end as soon as it has caught up, or a last try has failed."""
        self._stopping = True
        self._wake.set()

    def abandon(self) -> None:
        """Stops without catching up, and leaves the checkpoint to the caller."""
        with self._saving:  # or a save under way would overwrite the caller's
            self._path, self._abandoned = None, True
        self.stop()

    def move(self, path: Path) -> None:
        """Renames the checkpoint's file, and saves it there from now on."""
        with self._saving:
            old, self._path = self._path, path
            with suppress(OSError):  # there is none yet on a full disk
                if old:
                    old.replace(path)

    def join(self, deadline: float) -> None:
        self._thread.join(max(0.0, deadline - time.monotonic()))

    def _run(self) -> None:
        retry = FIRST_RETRY_SECONDS
        while True:
            self._wake.clear()
            stopping, before = self._stopping, self.status.seq
            try:
                pause, problem = (0.0 if self._deliver_a_page() else POLL_SECONDS), None
            except Exception as error:
                # Other messages are left out, since a library may quote an address with its token.
                problem = str(error) if isinstance(error, Unreachable) else f"failed with {type(error).__name__}"
                retry = retry if self.status.seq == before else FIRST_RETRY_SECONDS
                asked = error.seconds if isinstance(error, Unreachable) else None
                pause = asked or retry * random.uniform(0.8, 1)  # or many sensors would all try at once
            retry = min(2 * retry, LAST_RETRY_SECONDS) if problem else FIRST_RETRY_SECONDS
            waiting = bool(problem) and self.status.seq < self._journal.seq
            if waiting != self.checkpoint.waiting and not self._abandoned:
                self.checkpoint.waiting = waiting
                self._saved_if(True)
            loss = self._clock and self.checkpoint.lost.text(self._clock)
            if self._unsaved and (stopping or time.monotonic() - self._saved_at > SAVE_SECONDS):
                self._save()
            self._report(problem or self._save_problem or loss or self._destination.warning)
            if stopping and pause:
                self._destination.close()
                return
            self._wake.wait(pause)

    def _deliver_a_page(self) -> bool:
        """Delivers the next events, or else one queued delivery. Returns False if there was nothing to do."""
        if self._abandoned:
            return False
        self._saved_if(bool(self._destination.poll()))
        page = self._journal.after(self.status.seq, PAGE_EVENTS)
        if page.first_id != self._following:
            self._locate(page)
            return True
        # The destination was not in the settings for the events after `last` and up to `resume_at`.
        absences = (each for each in self.checkpoint.absences.get(page.first_id, ()) if each[1] > self.status.seq)
        last, resume_at = next(absences, (page.newest, None))
        events = [event for event in page.events if event.seq <= last]
        for event in events:
            if self._abandoned:
                return False
            self._pass_over_lost(event.seq - 1)
            sent = self._journal.is_news(event) and not is_denied(event) and self._destination.deliver(event)
            self._advance(event.seq)
            self._saved_if(sent)
        if events:
            return True
        self._pass_over_lost(last)
        if resume_at is not None:
            self._advance(resume_at)
            return True
        return self._saved_if(self._destination.send_queued())

    def _advance(self, seq: int) -> None:
        self.checkpoint.positions[self._following] = self.status.seq = seq
        self._unsaved = True

    def _pass_over_lost(self, seq: int) -> None:
        """Moves the position up to `seq`, and reports the events in between, which the journal no longer has."""
        if seq > self.status.seq:
            loss = f"{seq - self.status.seq} events left the journal before they could be delivered"
            log.warning("%s: %s", self._name, loss)
            self.checkpoint.lost = LossWarning(loss)
            self._advance(seq)

    def _saved_if(self, changed: bool) -> bool:
        if changed:
            self._unsaved = True
            self._save()
        return changed

    def _locate(self, page: Page) -> None:
        """Finds its position in the journal that this page is from, which may not be the one it last followed."""
        positions = self.checkpoint.positions

        def all_new_after(seq: int) -> bool:
            return all(event.at_utc >= self.checkpoint.began for event in self._journal.after(seq, 1).events)

        if page.first_id in positions:
            seq = min(positions.pop(page.first_id), page.newest)  # it is shorter if it came from a backup
        elif positions:
            seq = bisect.bisect_left(range(page.newest), True, key=all_new_after)
        else:
            seq = page.newest
        self.checkpoint.positions = dict([*positions.items(), (page.first_id, seq)][-KEPT_POSITIONS:])
        self.checkpoint.resume(page.first_id, page.newest)  # it may have come back while the journal had a stand-in
        self._following, self.status.seq = page.first_id, seq

    def _save(self) -> None:
        self._saved_at = time.monotonic()
        try:
            with self._saving:
                if self._path:
                    self.checkpoint.save(self._path)
        except OSError as error:
            self._save_problem = f"cannot save its position ({error.strerror}), so a restart would repeat events"
        else:
            self._unsaved, self._save_problem = False, ""

    def _report(self, problem: str | None) -> None:
        self.status.problem = problem
        if problem and time.monotonic() - self._logged_at > QUIET_SECONDS:
            log.warning("%s: %s", self._name, problem)
            self._logged_at, self._logged_trouble = time.monotonic(), True
        elif not problem and self._logged_trouble:
            log.info("%s works again", self._name)
            self._logged_trouble = False


def finish(followers: Collection[Follower]) -> None:
    """Stops the followers, which share a short time for their last events. The rest goes out after the next start."""
    deadline = time.monotonic() + STOP_SECONDS
    for follower in followers:
        follower.stop()
    for follower in followers:
        follower.join(deadline)
