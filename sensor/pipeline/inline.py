"""Naming and rules in the caller's own thread, for `analyze` and `Watcher`. The daemon has a process in between."""

from collections.abc import Callable, Iterator

from sensor.core.events import unnamed
from sensor.naming.jobs import Answer, FinalJob, LabelJob, Named
from sensor.pipeline.camera import Outcome
from sensor.pipeline.roll import Roll
from sensor.rules.stage import RuleStage


def completed(outcome: Outcome, roll: Roll, name: Callable[[LabelJob], Answer], rules: RuleStage) -> Iterator[Named]:
    if outcome.broke:
        yield from map(Named, rules.interrupt(outcome.camera))
    for each in _named(outcome, roll, name):
        yield each
        yield from map(Named, rules.push(each.event))
    yield from map(Named, rules.advance(outcome.camera, outcome.at))


def unanswered(job: LabelJob, why: str) -> Answer:
    """A closed proposal still gets its `labeled`."""
    return Answer(Named(unnamed(job.event, why)) if isinstance(job, FinalJob) else None)


def _named(outcome: Outcome, roll: Roll, name: Callable[[LabelJob], Answer]) -> Iterator[Named]:
    yield from map(Named, filter(None, map(roll.completed, outcome.events)))
    for job in outcome.jobs:
        answer = name(job)
        yield from map(Named, roll.named(answer.actors))
        yield from filter(None, [answer.proposal])
