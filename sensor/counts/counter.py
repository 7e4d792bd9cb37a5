"""Counts what the rules know of each camera's actors. It needs no rule, and raises no alert."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from operator import and_

from sensor.config.cameras import CameraSettings
from sensor.config.settings import Settings
from sensor.counts.figures import MAP_SHAPE, PICTURE, Counts, Figures, Place, places_of
from sensor.counts.periods import by_hours, date_of, day_span, hour_of
from sensor.rules.conditions import COUNTED_SECONDS
from sensor.rules.known_actors import KnownActor
from sensor.rules.scene import CameraScene

RETURN_SECONDS = 5.0  # outside a zone, within which it is still the same visit
UNREPORTED_SECONDS = 2.0  # before an actor is first reported, that count if it was in view
FORGET_SECONDS = 30.0  # after which an actor that is gone has no successor to come
PEAK_STEPS = 5  # for which so many must be there at once, since a box may be doubled for a moment


@dataclass
class _Visit:
    hour: int  # in which it began
    last_at: float


@dataclass
class _Visitor:
    """Holds one actor's figures, under all of its ids, until its kind is known and they are collected."""

    actor: KnownActor
    counted_until: float
    places: list[Place] = field(default_factory=list)  # where it was then
    visits: dict[Place, _Visit] = field(default_factory=dict)
    crossed_at: dict[str, float] = field(default_factory=dict)
    figures: dict[tuple[int, Place], Figures] = field(default_factory=lambda: defaultdict(Figures))
    cells: dict[tuple[int, int, int], float] = field(default_factory=lambda: defaultdict(float))  # hour, row, column

    def follow(self, actor: KnownActor, utc_offset: float, timezone: str | None) -> None:
        """Counts the time since it was last seen towards where it was then, and notes where it is now."""
        since, self.actor, self.counted_until = self.counted_until, actor, actor.seen_at
        places, now = (
            [PICTURE, *((zone, "") for zone in actor.event.zones)],
            hour_of(actor.seen_at + utc_offset, timezone),
        )
        for place in places:
            visit = self.visits.get(place)
            if not visit or (place not in self.places and actor.seen_at - visit.last_at > RETURN_SECONDS):
                visit = self.visits[place] = _Visit(now, actor.seen_at)
                self.figures[now, place].add(Figures(visits=1, peak=1))
            visit.last_at = actor.seen_at
        for hour, seconds in by_hours(since + utc_offset, actor.seen_at + utc_offset, timezone):
            self.cells[hour, *_cell_of(actor.box)] += seconds
            for place in self.places or places:
                self.figures[hour, place].add(Figures(seconds=seconds, peak=1))
                self.figures[self.visits[place].hour, place].dwell += seconds
        self.places = places
        for line, approach in actor.approaches.items():
            if (last := approach.last) and last.at >= since and last.at != self.crossed_at.get(line):
                self.crossed_at[line] = last.at
                self.figures[now, ("", line)].add(Figures(**{last.to: 1}))


class _Stretch:
    """Counts one camera for as long as it is watched without a break."""

    def __init__(self, scene: CameraScene, counts: Counts) -> None:
        self._scene, self._began, self._counts = scene, scene.began, counts
        self._first = self._now = scene.now
        self._timezone: str | None = None
        self._visitors: dict[str, _Visitor] = {}  # by identity
        self._present: deque[Counter[tuple[Place, str]]] = deque([Counter()] * PEAK_STEPS, maxlen=PEAK_STEPS)

    def goes_on(self, scene: CameraScene) -> bool:
        return scene is self._scene and scene.began == self._began

    def step(self, camera: CameraSettings, utc_offset: float, timezone: str | None) -> None:
        scene, hours, self._timezone = self._scene, self._counts.hours, timezone
        for actor in scene.actors():
            since = max(actor.start, actor.seen_at - UNREPORTED_SECONDS, self._first)
            visitor = self._visitors.get(actor.identity) or _Visitor(actor, since)
            if actor.seen_at >= visitor.counted_until:
                self._visitors[actor.identity] = visitor
                visitor.follow(actor, utc_offset, timezone)
        if scene.now <= self._now:
            return
        for hour, seconds in by_hours(self._now + utc_offset, scene.now + utc_offset, timezone):
            for place in places_of(camera):
                hours[scene.camera, hour][place].watched += seconds
        self._now, present = scene.now, Counter[tuple[Place, str]]()
        for identity, visitor in list(self._visitors.items()):
            if scene.now - visitor.counted_until < COUNTED_SECONDS:
                present.update((place, visitor.actor.event.kind) for place in visitor.places)
            elif visitor.actor.is_gone and scene.now - visitor.counted_until > FORGET_SECONDS:
                self._collect(self._visitors.pop(identity))
        self._present.append(present)
        for (place, kind), count in reduce(and_, self._present).items():
            if count > 1:
                hours[scene.camera, hour_of(scene.now + utc_offset, timezone)][place].of(kind).add(Figures(peak=count))

    def collect(self, everyone: bool) -> None:
        """Collects the visitors' figures. One whose kind is `other` may yet prove to be a person, and can wait."""
        for visitor in self._visitors.values():
            actor = visitor.actor
            if everyone or actor.event.kind != "other" or actor.is_gone or actor.left:
                self._collect(visitor)

    def _collect(self, visitor: _Visitor) -> None:
        camera, kind = self._scene.camera, visitor.actor.event.kind
        for (hour, place), figures in visitor.figures.items():
            self._counts.hours[camera, hour][place].of(kind).add(figures)
        for (hour, row, column), seconds in visitor.cells.items():
            self._counts.maps[camera, _day_of(hour, self._timezone), kind][row, column] += seconds
        visitor.figures.clear()
        visitor.cells.clear()


class ActorCounter:
    """Counts for any number of cameras. `RuleStage` calls `note` whenever a camera's scene has changed."""

    def __init__(self) -> None:
        self._counts = Counts()
        self._stretches: dict[str, _Stretch] = {}

    def note(self, scene: CameraScene, settings: Settings) -> None:
        stretch, sees = self._stretches.get(scene.camera), scene.watching and not scene.picture.tampering
        if stretch and not (sees and stretch.goes_on(scene)):
            self._stretches.pop(scene.camera).collect(everyone=True)
        if sees and scene.utc_offset is not None:
            if scene.camera not in self._stretches:
                self._stretches[scene.camera] = _Stretch(scene, self._counts)
            self._stretches[scene.camera].step(settings.camera(scene.camera), scene.utc_offset, settings.timezone)

    def unstored(self, final: bool = False) -> Counts:
        """Returns what has been counted. Clear it once it is stored. With `final`, nobody's kind is waited for."""
        for stretch in self._stretches.values():
            stretch.collect(everyone=final)
        return self._counts


def _cell_of(box: list[float]) -> tuple[int, int]:
    """Returns the row and the column of the heat map in which the feet are."""
    feet = box[3], (box[0] + box[2]) / 2
    row, column = (min(max(int(share * cells), 0), cells - 1) for share, cells in zip(feet, MAP_SHAPE, strict=True))
    return row, column


@lru_cache(maxsize=16)
def _day_of(hour: int, timezone: str | None) -> int:
    return day_span(date_of(hour, timezone), timezone)[0]
