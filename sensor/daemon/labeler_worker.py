"""The labeler as the main process sees it: a queue of jobs, and a process that takes one at a time."""

import logging
import time
from collections import deque
from collections.abc import Callable

from msgspec.structs import replace

from sensor.config.settings import Settings
from sensor.core.events import Updated, unnamed
from sensor.core.steps import Picture
from sensor.daemon.label_queue import LabelQueue, Ticket
from sensor.daemon.messages import Answered, Configure, Configured, Label, Ready
from sensor.daemon.publisher import Publisher
from sensor.daemon.troubles import Trouble
from sensor.daemon.worker import Post, Worker
from sensor.naming.jobs import Answer, FinalJob, LabelJob, LiveJob, Named, WatchedCues

log = logging.getLogger(__name__)

Reply = Callable[[str | None], None]  # gets the reason for a refusal, or None


class LabelerWorker(Worker):
    module = "sensor.daemon.labeler_process"
    max_busy = 60.0  # seconds for one job

    def __init__(self, settings: Settings, post: Post, publisher: Publisher) -> None:
        super().__init__("labeler", post, settings.log_format)
        self.queue = LabelQueue()
        self.on_answer: Callable[[LiveJob, Answer, Picture], None] = lambda *_: None  # before its names are published
        self.on_cues: Callable[[WatchedCues], None] = lambda _: None
        self.lagging = Trouble(
            "labeler: it is behind, so names and alerts come late; watch fewer cameras, or give it more cores",
            "labeler: it has caught up",
        )
        self.giving_up = Trouble(
            "labeler: some proposals go unnamed, so their alerts are missed", "labeler: no more proposals go unnamed"
        )
        self._settings = settings
        self._publisher = publisher
        self._in_hand: Ticket | None = None
        self._proposed: deque[tuple[Settings, Reply]] = deque()

    @property
    def idle(self) -> bool:
        return self._in_hand is None and not self.queue

    def add(self, job: LabelJob, picture: Picture | None = None) -> None:
        """Queues a job. The `picture` is the whole view at the job's time, for an alert that its answer may raise."""
        self.queue.add(job, time.monotonic(), picture)
        self.dispatch()

    def propose(self, settings: Settings, reply: Reply) -> None:
        """Asks the labeler whether it understands new phrases. It names with the old ones meanwhile."""
        self._proposed.append((settings, reply))
        self.send(Configure(settings))

    def refuse_proposed(self, reason: str) -> None:
        """Refuses all settings that wait for an answer, once the labeler will not be heard from again."""
        while self._proposed:
            self._proposed.popleft()[1](reason)

    def dispatch(self) -> None:
        now = time.monotonic()
        if self.queue.is_behind(now):
            self.lagging.seen(now)
        for ticket in self.queue.hopeless(now):
            self.giving_up.seen(now)
            reason = "the labeler failed on it" if ticket.attempts else "the labeler was too far behind"
            assert isinstance(ticket.job, FinalJob)
            self._deliver(ticket, Answer(Named(unnamed(ticket.job.event, reason))))
        if self.ready and self._in_hand is None and self.queue:
            self._in_hand = self.queue.take(now)
            self.send(Label(self._in_hand.job, self._in_hand.hurried))

    def on_start(self) -> None:
        for settings in (self._settings, *(settings for settings, _ in self._proposed)):
            self.send(Configure(settings))

    def on_message(self, message: object) -> None:
        match message:
            case Ready(provider):
                log.info("%s runs on %s", self._settings.labeler, provider)
            case WatchedCues():
                self.on_cues(message)
            case Answered(answer):
                assert self._in_hand is not None
                ticket, self._in_hand = self._in_hand, None
                self.queue.done(ticket, time.monotonic())
                self._deliver(ticket, answer)
            case Configured(refusal):
                settings, reply = self._proposed.popleft()
                if not refusal:
                    self._settings = settings
                    self.queue.ask_again(time.monotonic())
                reply(refusal)
        self.dispatch()

    def on_exit(self) -> None:
        if self._in_hand is not None:
            self.queue.put_back(self._in_hand)
            self._in_hand = None

    def _deliver(self, ticket: Ticket, answer: Answer) -> None:
        waited, named = time.monotonic() - ticket.made_at, answer.proposal
        if isinstance(ticket.job, LiveJob) and ticket.picture is not None:
            self.on_answer(ticket.job, answer, ticket.picture)
        self._publisher.publish_names(answer.actors, waited)
        # A state that was told after the end of its stream would be taken to hold while nothing is seen.
        for state in answer.states if isinstance(ticket.job, LiveJob) and self.queue.is_streaming(ticket.job) else ():
            self._publisher.publish(replace(state, at=round(state.at + waited, 3)))
        if (
            isinstance(job := ticket.job, FinalJob)
            and job.views is None
            and named
            and getattr(named.event, "error", None)
        ):
            self.giving_up.seen(time.monotonic())  # it had looked at none of the proposal's actors
        # A provisional name must not follow its proposal's end.
        if named and not (isinstance(named.event, Updated) and not self._publisher.is_open(named.event.id)):
            self._publisher.latencies.labels(named.event.type).observe(waited)
            event = replace(named.event, seen_at=named.event.at) if isinstance(named.event, Updated) else named.event
            self._publisher.publish(replace(event, at=round(event.at + waited, 3)), named.embedding)
