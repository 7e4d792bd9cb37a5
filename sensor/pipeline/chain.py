"""Runs all stages of one camera with their models, from steps to a `Watcher`'s inbox."""

import threading
from collections.abc import Callable, Sequence

from sensor.assistant.stage import AssistantStage
from sensor.config.settings import Settings
from sensor.core.events import Event
from sensor.core.steps import Step
from sensor.naming.jobs import Answer, LabelJob
from sensor.naming.namer import Namer
from sensor.pipeline.actor_table import ActorTable
from sensor.pipeline.camera import Models, Outcome, Pipeline
from sensor.pipeline.inbox import Inbox
from sensor.pipeline.inline import completed, unanswered
from sensor.rules.stage import RuleStage


class Chain:
    """One thread at a time may use it. Failures go to the inbox too, and the next step is tried as usual."""

    def __init__(self, settings: Settings, camera: str, inbox: Inbox) -> None:
        self._inbox, self._camera = inbox, camera
        self._models = Models.open(settings)
        self._pipeline = Pipeline(settings, camera, camera)
        self._actors, self._rules = ActorTable(), RuleStage(settings)
        self._assistant, self._telling = AssistantStage(settings), threading.Lock()
        self.namer = Namer(settings)

    def push(self, step: Step, time: float, utc: float) -> None:
        """Takes a step, with a stream time and the Unix time at which that was captured."""
        self._pipeline.captured(time, utc)
        self._pipeline.watch_for(self.namer.watched.at(self._camera))
        if self._pipeline.has_gap_before(step):  # on its own, or a model that fails on the step would lose the endings
            self._complete(self._pipeline.flush)
        self._complete(lambda: self._pipeline.push(step, self._models))
        with self._telling:
            self._assistant.see(self._camera, self._pipeline.at, lambda: self._pipeline.filter.shown(step.picture))
        self.poll()

    def poll(self) -> None:
        """Passes on the alerts that have waited for the assistant. Any thread may call it, and it never waits."""
        if self._telling.acquire(blocking=False):
            try:
                self._put(self._assistant.poll())
            finally:
                self._telling.release()

    def end(self) -> None:
        self._complete(self._pipeline.flush)
        with self._telling:
            self._put(self._assistant.flush(patient=True))
        self.namer.close()

    def _complete(self, advance: Callable[[], Outcome]) -> None:
        try:
            for named in completed(advance(), self._actors, self._name, self._rules):
                with self._telling:
                    self._put(self._assistant.push(named.event))
        except Exception as error:
            self._inbox.fail(error)

    def _put(self, events: Sequence[Event]) -> None:
        for event in events:
            self._inbox.put(event)

    def _name(self, job: LabelJob) -> Answer:
        try:
            return self.namer.name(job)
        except Exception as error:
            self._inbox.fail(error)
            return unanswered(job, "the labeler failed")
