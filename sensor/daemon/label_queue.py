"""The jobs that wait for the labeler. Each `closed` leaves it exactly once: to be named, or given up on."""

from collections import deque
from dataclasses import dataclass, replace
from itertools import islice

from sensor.core.steps import Picture
from sensor.naming.jobs import FinalJob, LabelJob, LiveJob

MAX_WAITING = 48  # final jobs with a whole view, each of which holds some megabytes of pictures
MAX_KEPT = 3  # live jobs that a camera keeps besides its newest; two observations must agree
MAX_WAIT_SECONDS = 120.0  # after which a proposal goes unnamed, so that the queue cannot grow for ever
DUE_SECONDS = 1.5  # from `closed` to `labeled`
BEHIND_SECONDS = 5.0  # of waiting for its turn, which is more than a burst of proposals causes
HEAD_START_SECONDS = 2.0  # of waiting, that a camera is credited with while someone there is going down
NO_WAIT_SECONDS = 0.1  # a job that is taken so soon has not stood in a queue
LEARNING_SHARE = 0.25  # of the usual time for a job, that the last one makes up
MAX_ATTEMPTS = 2  # a job that ends the labeler twice is probably the cause


@dataclass(eq=False)
class Ticket:
    job: LabelJob
    queued_at: float  # of the oldest job that it stands for
    made_at: float
    picture: Picture | None = None  # the whole view at a live job's time
    attempts: int = 0
    taken_at: float = 0.0
    hurried: bool = False
    last_of_proposal: bool = False  # its subjects may be all that a closed proposal can be named from

    @property
    def final(self) -> bool:
        return isinstance(self.job, FinalJob)


class LabelQueue:
    def __init__(self) -> None:
        self._final: deque[Ticket] = deque()
        self._live: dict[str, list[Ticket]] = {}  # by camera: those that are kept, and then its newest
        self._standing: dict[str, tuple[LiveJob, float]] = {}  # each camera's last, without pictures, and its time
        self._served_last = ""  # the camera
        self._usual_seconds = {True: 0.0, False: 0.0}  # for a job that is not hurried, by whether it is final

    def __len__(self) -> int:
        return len(self._final) + sum(map(len, self._live.values()))

    def add(self, job: LabelJob, now: float, picture: Picture | None = None) -> None:
        if isinstance(job, FinalJob):
            self._final.append(Ticket(job, now, now))
            for ticket in self._live.get(job.camera, [])[-1:]:
                ticket.last_of_proposal = True
            return
        self._standing[job.camera] = replace(job, subjects=[], proposal=None, zones={}), now
        if waiting := self._live.get(job.camera):
            _supersede(waiting, job, now, picture)
        else:
            self._live[job.camera] = [Ticket(job, now, now, picture)]

    def ask_again(self, now: float) -> None:
        """Repeats each camera's last job for new phrases. A parked car causes no job, so its names would stay."""
        for camera, (job, made_at) in self._standing.items():
            if job.present:
                self._live.setdefault(camera, [Ticket(job, now, made_at)])

    def stream_broke(self, camera: str) -> None:
        """Forgets a camera's last job, since its actors are gone. Its waiting jobs stay."""
        self._standing.pop(camera, None)

    def is_streaming(self, job: LiveJob) -> bool:
        """Whether the job's stream goes on."""
        return job.camera in self._standing and self._standing[job.camera][0].stream == job.stream

    def is_behind(self, now: float) -> bool:
        return any(now - ticket.queued_at > BEHIND_SECONDS for ticket in self._oldest())

    def take(self, now: float) -> Ticket:
        """Returns the oldest job or that of a fall, so that actors are observed however many proposals wait.

        A job is hurried if a queue would make names late; a slow machine alone is no cause.
        """
        falls = self._falls()
        ticket = min(self._oldest() + falls, key=lambda each: each.queued_at - HEAD_START_SECONDS * (each in falls))
        self._served_last = ticket.job.camera
        if ticket.final:
            self._final.popleft()
        elif rest := self._live.pop(ticket.job.camera)[1:]:
            # Its other jobs go to the back. Otherwise a camera with fleeting subjects would have every turn.
            self._live[ticket.job.camera] = rest
            for each in rest:
                each.queued_at = max(each.queued_at, ticket.made_at)
        ticket.attempts += 1
        waited, behind = now - ticket.queued_at, len(self._final) if ticket.final else len(self)
        usual = self._usual_seconds
        work = usual[ticket.final] + len(self._final) * usual[True] + (len(self) - len(self._final)) * usual[False]
        late = waited + work > DUE_SECONDS
        ticket.taken_at, ticket.hurried = now, late and (behind > 0 or waited > NO_WAIT_SECONDS)
        return ticket

    def done(self, ticket: Ticket, now: float) -> None:
        if not ticket.hurried:
            seconds, usual = now - ticket.taken_at, self._usual_seconds[ticket.final]
            self._usual_seconds[ticket.final] += (seconds - usual) * (LEARNING_SHARE if usual else 1)

    def put_back(self, ticket: Ticket) -> None:
        """Takes back the job that the labeler had when it ended. A live one may hold the only pictures of an action."""
        if ticket.final:
            self._final.appendleft(ticket)
        elif ticket.attempts < MAX_ATTEMPTS:
            self._live.setdefault(ticket.job.camera, []).insert(0, ticket)

    def hopeless(self, now: float) -> list[Ticket]:
        """Removes the final jobs that will not be named."""
        dropped = []
        while self._final and (
            self._final[0].attempts >= MAX_ATTEMPTS or now - self._final[0].queued_at > MAX_WAIT_SECONDS
        ):
            dropped.append(self._final.popleft())
        with_pictures = [each for each in self._final if isinstance(each.job, FinalJob) and each.job.views is not None]
        for ticket in with_pictures[:-MAX_WAITING]:
            self._final.remove(ticket)
            dropped.append(ticket)
        return dropped

    def _falls(self) -> list[Ticket]:
        """Returns the next job of each camera where someone is going down. None has two turns in a row for that."""
        others = (waiting for camera, waiting in self._live.items() if camera != self._served_last)
        return [waiting[0] for waiting in others if any(map(_most_fleeting, waiting))]

    def _oldest(self) -> list[Ticket]:
        """Returns the oldest job of each sort. The live one is first, since a final one is named from its results."""
        return [*(waiting[0] for waiting in islice(self._live.values(), 1)), *islice(self._final, 1)]


def _supersede(waiting: list[Ticket], job: LiveJob, now: float, picture: Picture | None) -> None:
    """Puts a job in the place of its camera's newest. Subjects that no later one can stand for stay in the queue."""
    ticket = waiting.pop()
    older = ticket.job
    assert isinstance(older, LiveJob)
    kept = [each for each in older.subjects if ticket.last_of_proposal or each.haste.fleeting]
    if kept:
        waiting.append(replace(ticket, job=replace(older, subjects=kept)))
    if len(waiting) > MAX_KEPT:
        waiting.remove(min(waiting, key=_most_fleeting))
    rest = [each for each in older.subjects if not (ticket.last_of_proposal or each.haste.fleeting)]
    waiting.append(Ticket(job.after(replace(older, subjects=rest)), ticket.queued_at, now, picture))


def _most_fleeting(ticket: Ticket) -> float:
    assert isinstance(ticket.job, LiveJob)
    return max((subject.haste.fleeting for subject in ticket.job.subjects), default=0.0)
