"""The jobs that wait for the labeler. Each `closed` leaves it exactly once: to be named, or given up on."""

from collections import deque
from dataclasses import dataclass

from sensor.naming import LabelJob

MAX_WAITING = 48  # each holds some megabytes of pictures
MAX_WAIT_SECONDS = 120.0
HURRY_AFTER_SECONDS, HURRY_BEHIND = 1.0, 3
MAX_ATTEMPTS = 2  # a job that ends the labeler twice is probably the cause


@dataclass
class Ticket:
    job: LabelJob
    queued_at: float
    attempts: int = 0

    @property
    def final(self) -> bool:
        return bool(self.job.event["type"] == "closed")


class LabelQueue:
    def __init__(self) -> None:
        self._final: deque[Ticket] = deque()
        self._provisional: dict[str, Ticket] = {}  # by camera, since each has one open proposal

    def __len__(self) -> int:
        return len(self._final) + len(self._provisional)

    def add(self, job: LabelJob, now: float) -> None:
        ticket, camera = Ticket(job, now), job.event["camera"]
        if ticket.final:
            self._provisional.pop(camera, None)
            self._final.append(ticket)
        else:
            self._provisional[camera] = ticket

    def take(self, now: float) -> tuple[Ticket, bool]:
        """The next job, and whether to hurry it. Final names go first."""
        ticket = self._final.popleft() if self._final else self._provisional.pop(next(iter(self._provisional)))
        ticket.attempts += 1
        return ticket, len(self) >= HURRY_BEHIND or now - ticket.queued_at > HURRY_AFTER_SECONDS

    def put_back(self, ticket: Ticket) -> None:
        if ticket.final:
            self._final.appendleft(ticket)

    def hopeless(self, now: float) -> list[Ticket]:
        """Removes the final jobs that will not be named."""
        dropped = []
        while self._final and (
            len(self._final) > MAX_WAITING
            or self._final[0].attempts >= MAX_ATTEMPTS
            or now - self._final[0].queued_at > MAX_WAIT_SECONDS
        ):
            dropped.append(self._final.popleft())
        return dropped
