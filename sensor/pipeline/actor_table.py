"""The only author of `appeared`, `changed`, `gone` and `tracks`.

The tracker reports where each actor is, and the namer what it does, each in its own time. The table joins the two.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from sensor.actors.reports import ActorReport, ActorState
from sensor.core.events import Action, ActorEvent, Appeared, Changed, Event, Gone, Place, Tracks, best_of
from sensor.naming.jobs import ActorName

MAX_PATH = 64  # rows in a `gone`
SHOWN_SECONDS = 0.3  # for which a hidden actor is still drawn where it is expected


@dataclass
class _Row:
    """All that is known of one actor."""

    state: ActorState  # from the tracker
    name: ActorName  # from the namer
    told: ActorEvent  # its last event
    seen_as: str = "other"  # the namer's kind, which counts where the detector has none
    # What its `gone` will say:
    zones: set[str] = field(default_factory=set)
    actions: list[Action] = field(default_factory=list)
    withheld: list[Action] = field(default_factory=list)
    path: list[list[float]] = field(default_factory=list)
    path_gap: float = 0.0
    end_utc: float | None = None

    @property
    def kind(self) -> str:
        if self.name.is_false_person:
            return "other"
        return self.seen_as if self.state.kind == "other" else self.state.kind

    def fields(self, at: float) -> dict[str, Any]:
        """Returns what each of its events says. The detector's class goes with its kind."""
        state, told = self.state, self.told
        return {
            **{"camera": told.camera, "source": told.source, "at": at, "actor": state.id},
            **{"start": round(state.start, 3), "start_utc": told.start_utc},
            **{"kind": self.kind, "word": None if self.name.is_false_person else state.word},
        }

    def changes(self, at: float, box: list[float], seen_at: float | None = None) -> list[Changed]:
        """Returns a `changed` if its kind, class, zones or phrases differ from its last event's."""
        name, told, fields = self.name, self.told, self.fields(at)
        if (fields["kind"], fields["word"], self.state.zones, _phrases(name)) == (
            told.kind,
            told.word,
            told.zones,
            _phrases(told),
        ):
            return []
        down = [action.name for action in name.actions if action.name in name.down]
        named: dict[str, Any] = {"actions": name.actions, "withheld": name.withheld, "down": down, "seen_at": seen_at}
        named["not_actions"] = name.not_actions
        self.told = changed = Changed(**fields, **named, box=box, zones=self.state.zones, end_utc=None)
        return [changed]

    def extend_path(self, report: ActorReport) -> None:
        """Adds its newest place. The last row is always the newest, and the others are evenly spaced."""
        time = self.state.seen_at
        if self.path and round(time, 3) <= self.path[-1][0]:
            return
        if len(self.path) > 1 and self.path[-1][0] - self.path[-2][0] < self.path_gap:
            self.path.pop()
        if len(self.path) == MAX_PATH:
            self.path, self.path_gap = self.path[::2], (time - self.path[0][0]) / (MAX_PATH / 2)
        self.path.append([round(time, 3), *self.state.box])
        self.zones.update(self.state.zones)
        self.end_utc = report.utc(time)

    def gone(self, report: ActorReport) -> Gone:
        path, end_utc = self.path, self.end_utc
        if path[-1][0] > round(self.state.seen_at, 3):  # the tracker has taken its last sightings back
            path = [row for row in path if row[0] <= self.state.seen_at] or path[:1]
            end_utc = report.utc(path[-1][0])
        whole: dict[str, Any] = {"zones": sorted(self.zones), "actions": self.actions, "withheld": self.withheld}
        return Gone(**self.fields(report.at), **whole, box=path[-1][1:], end=path[-1][0], end_utc=end_utc, path=path)


class ActorTable:
    def __init__(self) -> None:
        self._rows: dict[str, _Row] = {}

    def events(self, items: Iterable[Event | ActorReport]) -> Iterator[Event]:
        """Returns a pipeline's events, with those that follow from each of its reports in that report's place."""
        for item in items:
            yield from self.update(item) if isinstance(item, ActorReport) else [item]

    def update(self, report: ActorReport) -> list[Event]:
        """Takes the tracker's report of one step."""
        events: list[Event] = []
        for state in report.left:
            if row := self._rows.pop(state.id, None):
                row.state = state._replace(kind=row.state.kind)  # it ends as the kind that it was last reported as
                events.append(row.gone(report))
        for state in report.actors:
            if state.id not in self._rows:
                self._rows[state.id] = _first_row(state, report)
                events.append(self._rows[state.id].told)
            row = self._rows[state.id]
            row.state = state
            events += row.changes(report.at, state.box)
            row.extend_path(report)
        shown = (each for each in report.actors if report.time - each.seen_at <= SHOWN_SECONDS and _has_area(each.box))
        if places := [Place(each.id, self._rows[each.id].kind, each.box, each.moving) for each in shown]:
            for place in places:  # the console tells by the new object that the actor is not hidden
                self._rows[place.actor].told = replace(self._rows[place.actor].told, box=place.box)
            when: dict[str, Any] = {
                "at": report.at,
                "start": round(report.time, 3),
                "start_utc": report.utc(report.time),
            }
            events.append(Tracks(camera=report.camera, source=report.source, actors=places, **when, end_utc=None))
        return events

    def name(self, names: list[ActorName], waited: float = 0.0) -> list[Changed]:
        """Takes names that are `waited` seconds later than their pictures. Nothing follows an actor's `gone`."""
        changes = []
        for name in names:
            if row := self._rows.get(name.actor):
                row.name = name
                row.actions, row.withheld = best_of(row.actions, name.actions), best_of(row.withheld, name.withheld)
                if row.state.kind == "other" and name.kind != "other":
                    row.seen_as = name.kind
                at = max(round(name.at + waited, 3), row.told.at)
                changes += row.changes(at, name.box, name.at if name.at < at else None)
        return changes

    def present(self) -> list[ActorEvent]:
        """Returns each actor's last event, with its newest box. Any thread may ask."""
        return [row.told for row in self._rows.copy().values()]


def _first_row(state: ActorState, report: ActorReport) -> _Row:
    appeared = Appeared(
        camera=report.camera,
        source=report.source,
        at=report.at,
        start=round(state.start, 3),
        start_utc=report.utc(state.start),
        end_utc=None,
        actor=state.id,
        kind=state.kind,
        word=state.word,
        box=state.box,
        zones=state.zones,
        actions=[],
    )
    return _Row(state, ActorName(state.id, report.at, state.kind, state.box, []), appeared)


def _phrases(named: ActorName | ActorEvent) -> list[set[str]]:
    return [*({each.name for each in actions} for actions in (named.actions, named.withheld)), set(named.not_actions)]


def _has_area(box: list[float]) -> bool:
    return box[2] > box[0] and box[3] > box[1]
