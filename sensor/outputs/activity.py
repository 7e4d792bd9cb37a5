"""What the MQTT state topics show: what is open in the journal, and for a while what has just ended."""

import math
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sensor.config.settings import Settings
from sensor.core.events import ActorEvent, Alert, AlertEvent, Cleared, Closed, Event, Labeled, actions_of, is_denied
from sensor.core.unfinished import Unfinished
from sensor.outputs import lateness
from sensor.storage.elapsed import uptime

KEPT_STATES = 100  # that nobody has read yet; past that the oldest are dropped
# A stream can break and resume without its camera counting as offline. Whoever was there must then be found again.
UNSURE_SECONDS = 10.0

Actions = set[tuple[str, str]]  # pairs of a camera and a phrase


class ActivityState(NamedTuple):
    at: float
    cameras: set[str]  # where something is happening
    actions: Actions
    counts: Counter[tuple[str, str]]  # of actors, by camera and kind
    zone_counts: Counter[tuple[str, str, str]]  # by camera, zone and kind
    alerts: list[AlertEvent]  # the oldest first
    unsure_rules: set[str]  # those whose alert has just ended without an all-clear
    values: dict[tuple[str, str], str]  # by camera and the name of its state


class Activity:
    """The journal calls `note` with each new event, and the MQTT thread asks."""

    def __init__(self, settings: Callable[[], Settings], unfinished: Unfinished) -> None:
        self._settings, self._unfinished = settings, unfinished
        self._lock = threading.RLock()
        # A copy from the last `note`. In the original, the other thread could see an end before its hold has begun.
        self._open = Unfinished()
        self._held_actions: dict[tuple[str, str], float] = {}  # each with when it ended
        self._shown_alerts: dict[str, tuple[AlertEvent, float]] = {}  # by id, each with when it was raised
        self._unsure_rules: dict[str, float] = {}  # each with when its alert was cut off
        self._unread: deque[ActivityState] = deque(maxlen=KEPT_STATES)

    def catch_up(self) -> None:
        """Takes up what was open before the first `note`, as when a reload adds the broker."""
        with self._lock:
            self._open = self._unfinished.copy()
            standing = {each.alert: (each, -math.inf) for each in self._open.alert_endings() if not is_denied(each)}
            self._shown_alerts = standing | self._shown_alerts

    def note(self, event: Event) -> None:
        with self._lock:
            now, before, self._open = uptime(), self._open, self._unfinished.copy()
            ended: Iterable[Event] = ()
            match event:
                case AlertEvent() if is_denied(event):
                    pass
                case ActorEvent():
                    ended = self._counted(actor for actor in before.actors() if actor.actor == event.actor)
                case Closed():
                    ended = (proposal for proposal in before.open_proposals() if proposal.id == event.id)
                case Labeled():  # a final name comes after its proposal has ended, so only a hold makes it visible
                    ended = [event]
                case Alert():
                    self._shown_alerts[event.alert] = event, now
                case Cleared(reason="camera_lost" | "stopped" | "actor_lost") if before.alert_so_far(event.alert):
                    self._unsure_rules[event.rule] = now
            self._held_actions |= dict.fromkeys(_actions(ended), now)
            self._unread.append(self.now())

    def now(self) -> ActivityState:
        with self._lock:
            now, mqtt = uptime(), self._settings().mqtt
            hold = mqtt.hold_seconds if mqtt else 0.0
            self._held_actions = {pair: since for pair, since in self._held_actions.items() if now - since <= hold}
            self._unsure_rules = {rule: at for rule, at in self._unsure_rules.items() if now - at < UNSURE_SECONDS}
            self._shown_alerts = {
                key: (alert, since)
                for key, (alert, since) in self._shown_alerts.items()
                if self.stands(key) or now - since < hold
            }
            actors, proposals = self._counted(self._open.actors()), self._open.open_proposals()
            return ActivityState(
                now,
                {event.camera for event in (*proposals, *self._open.episode_endings())},
                _actions([*actors, *proposals]) | set(self._held_actions),
                Counter((actor.camera, actor.kind) for actor in actors),
                Counter((actor.camera, zone, actor.kind) for actor in actors for zone in actor.zones),
                [alert for alert, _ in self._shown_alerts.values()],
                set(self._unsure_rules),
                # Not from the copy, since states can be forgotten without an event.
                {(state.camera, state.name): state.value for state in self._unfinished.states()},
            )

    def stands(self, alert: str) -> bool:
        return self._open.alert_so_far(alert) is not None

    def states(self) -> list[ActivityState]:
        """Returns the recent states since the last call, so that a brief one is not missed, and then the present."""
        with self._lock:
            now = self.now()
            recent = [state for state in self._unread if now.at - state.at <= lateness.LATE_SECONDS]
            self._unread.clear()
            return [*recent, now]

    def _counted(self, actors: Iterable[ActorEvent]) -> list[ActorEvent]:
        """Leaves out the actors outside the zones, on a camera where only those count."""
        cameras = self._settings().cameras
        return [a for a in actors if a.camera in cameras and (a.zones or not cameras[a.camera].counts_only_zones())]


def _actions(events: Iterable[Event]) -> Actions:
    return {(event.camera, phrase) for event in events for phrase in actions_of(event)}
