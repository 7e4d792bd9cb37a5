"""What Home Assistant gets of each alert: its picture, and one event for automations."""

import base64
import math
import time
from collections.abc import Callable
from typing import Any

from sensor.config.settings import Settings
from sensor.core.events import Alert, AlertEvent
from sensor.outputs import home_assistant, mqtt_session
from sensor.outputs.mqtt_session import MqttSession
from sensor.outputs.optional_steps import OptionalSteps
from sensor.storage.media import MediaFolder


class AlertFeed:
    """Feeds each rule's event and image entities. Pictures are not retained, or they would outlast their expiry."""

    def __init__(self, media: MediaFolder, memory: dict[str, Any], stands: Callable[[str], bool]) -> None:
        """`stands` says whether an alert is still open. What is kept in `memory` lasts across restarts."""
        self._media, self._stands = media, stands
        self._latest: dict[str, str] = memory.setdefault("latest_alerts", {})  # the id of each rule's last alert
        self._rules: set[str] = set()
        self._pictured: set[str] = set()  # the rules that have an image entity
        self._fired: list[str] = memory.setdefault("fired_alerts", [])  # the alerts whose `cleared` is yet to come
        self._unsent: set[str] = set()  # the rules whose picture Home Assistant may lack
        self._send_at = math.inf

    def configure(self, settings: Settings, rules: set[str], afresh: bool) -> None:
        """Call it after each announcement. With `afresh`, Home Assistant may have lost what it had."""
        pictured = {rule for rule in rules if home_assistant.has_pictures(settings, rule)}
        self._send_later(pictured if afresh else pictured - self._pictured)
        self._rules, self._pictured = rules, pictured
        for rule in self._latest.keys() - pictured:
            del self._latest[rule]

    def send_picture(self, session: MqttSession, steps: OptionalSteps, event: AlertEvent) -> bool:
        """Sends an alert's picture, and says whether Home Assistant now has it."""
        if not isinstance(event, Alert) or event.rule not in self._pictured:
            return False
        self._latest[event.rule] = event.alert
        if self._is_news(event):
            return self._send(session, steps, event.rule)
        self._send_later({event.rule})  # of a backlog, only the last is worth sending
        return False

    def fire(self, session: MqttSession, event: AlertEvent, picture: bool) -> None:
        if event.rule in self._rules and self._is_news(event):
            payload = home_assistant.alert_event(event, picture)
            session.broker.publish(session.topics.rule(event.rule, "event"), payload)
            if isinstance(event, Alert):
                self._fired.append(event.alert)
        if not isinstance(event, Alert) and event.alert in self._fired:
            self._fired.remove(event.alert)

    def send_due_pictures(self, session: MqttSession, steps: OptionalSteps) -> None:
        if time.monotonic() >= self._send_at:
            for rule in self._unsent & self._latest.keys():
                self._send(session, steps, rule)
            self._unsent, self._send_at = set(), math.inf

    def _is_news(self, event: AlertEvent) -> bool:
        """Says whether to fire. A late alert fires only while it stands, and a late end only if its alert has fired."""
        if isinstance(event, Alert):
            return event.alert not in self._fired and (not event.late or self._stands(event.alert))
        return not event.late or event.alert in self._fired

    def _send_later(self, rules: set[str]) -> None:
        """Delays these rules' pictures, since Home Assistant takes a moment to subscribe for a new entity."""
        if rules:
            self._unsent |= rules
            self._send_at = time.monotonic() + mqtt_session.SETTLE_SECONDS

    def _send(self, session: MqttSession, steps: OptionalSteps, rule: str) -> bool:
        """Sends the rule's latest picture, or else an empty message, so that an older one is not taken for it."""
        try:
            jpeg = self._media.snapshot(self._latest[rule], self._latest[rule]).read_bytes()
        except (OSError, ValueError):
            jpeg = b""
        # As text, like every other payload, for the subscribers that take all topics.
        topic, text = session.topics.rule(rule, "picture"), base64.b64encode(jpeg).decode()
        sent = steps.attempt("pictures", lambda: session.broker.publish(topic, text), "pictures")
        self._unsent.discard(rule)
        return sent and bool(jpeg)
