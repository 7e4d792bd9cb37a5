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

from sensor.core.events import Event
from sensor.outputs.bookmark import Bookmark
from sensor.outputs.status import OutputStatus
from sensor.storage.elapsed import DAY
from sensor.storage.journal import Journal, Page
from sensor.storage.run_clock import CONFIRM, RunClock

log = logging.getLogger(__name__)

PAGE_EVENTS = 200
POLL_SECONDS = 0.1  # while there is nothing to deliver; it adds to an alert's delay
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.5, 30.0  # doubling: quick after a hiccup, and sparing in an outage
SAVE_SECONDS = 5.0  # for a position that only passed over events; reading those again does no harm
QUIET_SECONDS = 300.0  # between log lines about trouble
STOP_SECONDS = 2.0
KEPT_POSITIONS = 100  # one for each journal that it has followed


class Unreachable(Exception):
    """Try again later. The message is for the log and /healthz, so it holds no secret."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds  # until the next try, if the destination knows better than the back-off


class Refused(Unreachable):
    """It answered, and said no."""


class Destination:
    """Where events go. Only its follower's thread calls it."""

    warning: str | None = None  # trouble that does not hold events up

    def tend(self) -> bool | None:
        """Called often, and before each try. True if its memory has changed. May raise Unreachable."""

    def holds_events(self) -> bool:
        """Whether its memory has something that is yet to be sent."""
        return False

    def deliver(self, event: Event) -> bool:
        """False if it is not wanted. After Unreachable, the same event comes again."""
        raise NotImplementedError

    def send_held(self) -> bool:
        """Called when no event is waiting, at a stop too. True if it did something.

        After Unreachable, no event comes until a call has succeeded.
        """
        return False

    def use_lull(self) -> bool:
        """Called when no event is waiting. True if it did something. May raise Unreachable."""
        return False

    def close(self) -> None:
        """Called once, at the end."""


class Follower:
    """Delivers each live event at least once, in order. A new bookmark begins at the present."""

    def __init__(
        self,
        name: str,
        journal: Journal,
        destination: Destination,
        bookmark: Bookmark,
        path: Path | None = None,
        clock: RunClock | None = None,
    ) -> None:
        self._name = name
        self._journal = journal
        self._destination = destination
        self.bookmark, self._clock = bookmark, clock
        self._path, self._saving = path, threading.Lock()
        self._wake, self._stopping = threading.Event(), False
        self._saved_at = self._logged_at = -math.inf
        self._unsaved, self._save_problem = True, ""
        self._logged_trouble = self._stuck = self._abandoned = False
        self.status = OutputStatus()
        self._locate(journal.after(0, 0))
        self._save()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def retry_now(self) -> None:
        """For when the settings have changed."""
        self._logged_at = -math.inf
        self._wake.set()

    def stop(self) -> None:
        """It goes on until it has caught up, or until a last try fails."""
        self._stopping = True
        self._wake.set()

    def abandon(self) -> None:
        """Stops at once, and saves no more."""
        with self._saving:  # or a save under way would overwrite the caller's
            self._path, self._abandoned = None, True
        self.stop()

    def move(self, path: Path) -> None:
        """Keeps the bookmark there from now on."""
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
            waiting = (bool(problem) and self.status.seq < self._journal.seq) or self._destination.holds_events()
            if waiting != self.bookmark.waiting and not self._abandoned:
                self.bookmark.waiting = waiting
                self._saved_if(True)
            if self._unsaved and (stopping or time.monotonic() - self._saved_at > SAVE_SECONDS):
                self._save()
            self._report(problem or self._save_problem or self._loss() or self._destination.warning)
            if stopping and pause:
                self._destination.close()
                return
            self._wake.wait(pause)

    def _deliver_a_page(self) -> bool:
        """False once it has caught up."""
        if self._abandoned:
            return False
        self._saved_if(bool(self._destination.tend()))
        if self._stuck:
            self._send_held()
        page = self._journal.after(self.status.seq, PAGE_EVENTS)
        if page.first_id != self._following:
            self._locate(page)
            return True
        # It is owed the events up to `last`, and again those after `resume_at`.
        absences = (each for each in self.bookmark.absences.get(page.first_id, ()) if each[1] > self.status.seq)
        last, resume_at = next(absences, (page.newest, None))
        events = [event for event in page.events if event.seq <= last]
        for event in events:
            if self._abandoned:
                return False
            self._pass_over_lost(event.seq - 1)
            sent = self._journal.is_news(event) and self._destination.deliver(event)
            self._advance(event.seq)
            self._saved_if(sent)
        if events:
            return True
        self._pass_over_lost(last)
        if resume_at is not None:
            self._advance(resume_at)
            return True
        return self._send_held() or (not self._stopping and self._saved_if(self._destination.use_lull()))

    def _advance(self, seq: int) -> None:
        self.bookmark.positions[self._following] = self.status.seq = seq
        self._unsaved = True

    def _pass_over_lost(self, seq: int) -> None:
        """The journal has no event up to `seq` that is still to be delivered."""
        if seq > self.status.seq:
            loss = f"{seq - self.status.seq} events left the journal before they could be delivered"
            log.warning("%s: %s", self._name, loss)
            self.bookmark.loss, self.bookmark.loss_since = loss, None
            self._advance(seq)

    def _loss(self) -> str | None:
        """It is told for a day of running, since a sensor that has lost an alert must not look well."""
        bookmark = self.bookmark
        if not (bookmark.loss and self._clock):
            return None
        if bookmark.loss_since is None:
            bookmark.loss_since, self._unsaved = self._clock.now, True
        if self._clock.since(bookmark.loss_since) < DAY:
            return f"{bookmark.loss}, so it may have missed alerts; look at the console, and clear this with {CONFIRM}"
        bookmark.loss, self._unsaved = None, True
        return None

    def _send_held(self) -> bool:
        self._stuck = True
        sent = self._destination.send_held()
        self._stuck = False
        return self._saved_if(sent)

    def _saved_if(self, changed: bool) -> bool:
        if changed:
            self._unsaved = True
            self._save()
        return changed

    def _locate(self, page: Page) -> None:
        positions = self.bookmark.positions

        def all_new_after(seq: int) -> bool:
            return all(event.at_utc >= self.bookmark.began for event in self._journal.after(seq, 1).events)

        if page.first_id in positions:
            seq = min(positions.pop(page.first_id), page.newest)  # it is shorter if it came from a backup
        elif positions:
            seq = bisect.bisect_left(range(page.newest), True, key=all_new_after)
        else:
            seq = page.newest
        self.bookmark.positions = dict([*positions.items(), (page.first_id, seq)][-KEPT_POSITIONS:])
        self.bookmark.resume(page.first_id, page.newest)  # it may have come back while the journal had a stand-in
        self._following, self.status.seq = page.first_id, seq

    def _save(self) -> None:
        self._saved_at = time.monotonic()
        try:
            with self._saving:
                if self._path:
                    self.bookmark.save(self._path)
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
    """They share one short chance to deliver the last events. What is left goes out after the next start."""
    deadline = time.monotonic() + STOP_SECONDS
    for follower in followers:
        follower.stop()
    for follower in followers:
        follower.join(deadline)
