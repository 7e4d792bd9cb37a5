"""What is going on at each camera now, as its events tell it."""

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sensor.config.settings import Settings
from sensor.core.events import ActorEvent, Alert, AlertEvent, Closed, Event, Gone, Idle, Labeled, actions_of
from sensor.core.unfinished import Unfinished
from sensor.outputs import present
from sensor.outputs.standing_alerts import StandingAlerts
from sensor.storage.elapsed import uptime

KEPT_STATES = 100  # unread ones; past that the oldest are dropped


class ActivityState(NamedTuple):
    at: float
    cameras: set[str]  # where something is happening
    actions: set[tuple[str, str]]  # pairs of a camera and an action
    counts: Counter[tuple[str, str]]  # of actors, by camera and kind
    zone_counts: Counter[tuple[str, str, str]]  # by camera, zone and kind
    alerts: list[Alert]  # the oldest first
    unsure_rules: set[str]


class Activity:
    """One thread notes the events as they happen, and another asks."""

    def __init__(self, settings: Callable[[], Settings]) -> None:
        self._settings = settings
        self._lock = threading.RLock()
        self._unfinished: dict[str, Unfinished] = defaultdict(lambda: Unfinished(awaits_names=False))  # by camera
        self._actors: dict[str, ActorEvent] = {}  # the last event of each
        self._held: dict[tuple[str, str], float] = {}  # since when
        self._alerts = StandingAlerts()
        self._unread: deque[ActivityState] = deque(maxlen=KEPT_STATES)

    def note(self, event: Event) -> None:
        with self._lock:
            if isinstance(event, ActorEvent):
                self._note_actor(event)
            elif isinstance(event, AlertEvent):
                self._alerts.note(event, uptime())
            else:
                self._note_proposal(event)
            self._unread.append(self.now())

    def now(self) -> ActivityState:
        with self._lock:
            at, mqtt = uptime(), self._settings().mqtt
            self._held = {pair: since for pair, since in self._held.items() if mqtt and at - since <= mqtt.hold_seconds}
            busy = {camera for camera, unfinished in self._unfinished.items() if unfinished.open_episodes()}
            actors = self._that_count(self._actors.values())
            actions = {(camera, action) for camera in busy for action in self._provisional_actions(camera)}
            actions |= {(actor.camera, action) for actor in actors for action in actions_of(actor)}
            return ActivityState(
                at,
                busy,
                actions | set(self._held),
                Counter((actor.camera, actor.kind) for actor in actors),
                Counter((actor.camera, zone, actor.kind) for actor in actors for zone in actor.zones),
                self._alerts.shown(at, mqtt.hold_seconds if mqtt else 0),
                self._alerts.unsure_rules(at),
            )

    def stands(self, alert: str) -> bool:
        with self._lock:
            return self._alerts.stands(alert)

    def states(self) -> list[ActivityState]:
        """The recent ones since the last call, so that a brief state is not missed, and then the present one."""
        with self._lock:
            now = self.now()
            recent = [state for state in self._unread if now.at - state.at <= present.LATE_SECONDS]
            self._unread.clear()
            return [*recent, now]

    def _note_actor(self, event: ActorEvent) -> None:
        if before := self._actors.pop(event.actor, None):
            for actor in self._that_count([before]):
                self._hold(actor.camera, actions_of(actor))
        if not isinstance(event, Gone):
            self._actors[event.actor] = event

    def _note_proposal(self, event: Event) -> None:
        camera = event.camera
        # A final name comes after its proposal has ended, so only holding it for a while makes it visible.
        if isinstance(event, Closed):
            self._hold(camera, self._provisional_actions(camera))
        elif isinstance(event, Labeled):
            self._hold(camera, actions_of(event))
        self._unfinished[camera].note(event)
        # Nothing stays on for an event that was missed, or for the end of a crash that may be long ago.
        if isinstance(event, Idle) or (isinstance(event, Closed) and event.interrupted):
            del self._unfinished[camera]

    def _hold(self, camera: str, actions: list[str]) -> None:
        self._held |= {(camera, action): uptime() for action in actions}

    def _that_count(self, actors: Iterable[ActorEvent]) -> list[ActorEvent]:
        """As for proposals: where a camera has zones, only those in one."""
        cameras = self._settings().cameras
        return [a for a in actors if a.camera in cameras and (a.zones or not cameras[a.camera].zones)]

    def _provisional_actions(self, camera: str) -> list[str]:
        proposal = self._unfinished[camera].open_proposal(camera)
        return actions_of(proposal) if proposal else []
