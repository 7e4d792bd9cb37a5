"""All stages of one camera with their models, from steps to a `Watcher`'s inbox."""

from collections.abc import Callable

from sensor.config.settings import Settings
from sensor.core.steps import Step
from sensor.naming.jobs import Answer, LabelJob
from sensor.naming.namer import Namer
from sensor.pipeline.camera import Models, Outcome, Pipeline
from sensor.pipeline.inbox import Inbox
from sensor.pipeline.inline import completed, unanswered
from sensor.pipeline.roll import Roll
from sensor.rules.stage import RuleStage


class Chain:
    """For one thread at a time. Failures go to the inbox too, and the next step is tried as usual."""

    def __init__(self, settings: Settings, camera: str, inbox: Inbox) -> None:
        self._inbox = inbox
        self._models = Models.open(settings)
        self._pipeline = Pipeline(settings, camera, camera)
        self._roll, self._rules = Roll(), RuleStage(settings)
        self.namer = Namer(settings)

    def push(self, step: Step, time: float, utc: float) -> None:
        """The stream time `time` was captured at `utc`."""
        self._pipeline.captured(time, utc)
        if self._pipeline.has_gap_before(step):  # on its own, or a model that fails on the step would lose the endings
            self._complete(self._pipeline.flush)
        self._complete(lambda: self._pipeline.push(step, self._models))

    def end(self) -> None:
        self._complete(self._pipeline.flush)
        self.namer.close()

    def _complete(self, advance: Callable[[], Outcome]) -> None:
        try:
            for named in completed(advance(), self._roll, self._name, self._rules):
                self._inbox.put(named.event)
        except Exception as error:
            self._inbox.fail(error)

    def _name(self, job: LabelJob) -> Answer:
        try:
            return self.namer.name(job)
        except Exception as error:
            self._inbox.fail(error)
            return unanswered(job, "the labeler failed")
