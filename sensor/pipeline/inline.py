"""Runs naming and rules in the caller's own thread, for `analyze` and `Watcher`. The daemon uses a process."""

from collections.abc import Callable, Iterable, Iterator

from sensor.core.events import Event, unnamed
from sensor.naming.jobs import Answer, FinalJob, LabelJob, Named
from sensor.pipeline.actor_table import ActorTable
from sensor.pipeline.camera import Outcome
from sensor.rules.stage import RuleStage


def completed(
    outcome: Outcome, table: ActorTable, name: Callable[[LabelJob], Answer], rules: RuleStage
) -> Iterator[Named]:
    """Returns all the events that follow from an outcome: its own, their names, and the alerts that they raise."""
    if outcome.broke:
        yield from map(Named, rules.interrupt(outcome.camera))
    for each in _named(outcome, table, name):
        yield each
        yield from map(Named, rules.push(each.event))
    if outcome.now:
        yield from map(Named, rules.advance(outcome.now))


def unnamed_events(outcomes: Iterable[Outcome]) -> Iterator[Event]:
    """Returns the events of one stream's outcomes, with no names and no alerts."""
    return ActorTable().events(event for outcome in outcomes for event in outcome.events)


def unanswered(job: LabelJob, why: str) -> Answer:
    """Returns the answer to a job that cannot be done. A closed proposal still gets its `labeled`."""
    return Answer(Named(unnamed(job.event, why)) if isinstance(job, FinalJob) else None)


def _named(outcome: Outcome, table: ActorTable, name: Callable[[LabelJob], Answer]) -> Iterator[Named]:
    yield from map(Named, table.events(outcome.events))
    for job in outcome.jobs:
        answer = name(job)
        yield from map(Named, [*table.name(answer.actors), *answer.states])
        yield from filter(None, [answer.proposal])
