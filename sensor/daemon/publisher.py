"""The one way out for events: into the journal first, then onto the wire."""

import time
from collections.abc import Callable

from prometheus_client import Histogram

from sensor.core.events import Embedding, Event, Message, Tracks, stamp, unnamed
from sensor.daemon.stamp_book import StampBook
from sensor.naming.jobs import ActorName
from sensor.outputs.zeromq import ZeroMqOutput
from sensor.pipeline.actor_table import ActorTable
from sensor.storage.journal import Journal

LATENCY_BUCKETS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 5, 15)  # seconds
LOST = "its pictures were lost in a restart"


class Publisher:
    def __init__(self, sensor: str, journal: Journal, wire: ZeroMqOutput) -> None:
        self._sensor = sensor
        self._journal = journal
        self._wire = wire
        self.actors = ActorTable()
        self.stamps = StampBook()
        self.followers: list[Callable[[Event], None]] = []
        self.latencies = Histogram(
            "sensor_stage_seconds", "Time taken by each stage", ["stage"], buckets=LATENCY_BUCKETS, registry=None
        )

    def publish(self, event: Event, embedding: Embedding | None = None) -> None:
        with self.latencies.labels("journal").time():
            stamped = self._journal.append(self.stamps.onto(event), embedding)
        self._wire.send(stamped)
        self._pass_on(stamped)

    def publish_names(self, names: list[ActorName], waited: float) -> None:
        for changed in self.actors.name(names, waited):
            self.publish(changed)

    def note_tracks(self, tracks: Tracks, announce: bool) -> None:
        self._journal.unfinished.note(tracks)
        if announce:
            self.announce(self.stamps.onto(tracks))
        self._pass_on(tracks)

    def announce(self, message: Message) -> None:
        """Sends a heartbeat, features or tracks. These are not journalled, and use up no seq."""
        self._wire.send(stamp(message, self._sensor, self._journal.id, self._journal.seq, time.time()))

    def is_open(self, proposal: str) -> bool:
        return self._journal.unfinished.is_open(proposal)

    def end_interrupted(self) -> None:
        """Ends the open actors, proposals and episodes, once the process that followed them is gone."""
        self.actors = ActorTable()
        self._journal.unfinished.forget_states()
        for gone in self._journal.unfinished.actor_endings():
            self.publish(gone)
        for closed in self._journal.unfinished.interrupted_proposals():
            self.publish(closed)
            self.publish(unnamed(closed, LOST))
        for idle in self._journal.unfinished.episode_endings():
            self.publish(idle)

    def end_everything(self, reason: str = LOST) -> None:
        """Ends all that is open. Call it only while no worker runs: at the start, and at the very end."""
        for closed in self._journal.unfinished.unlabeled():
            self.publish(unnamed(closed, reason))
        for alert in self._journal.unfinished.held_alerts():
            self.publish(alert)
        for cleared in self._journal.unfinished.alert_endings():
            self.publish(cleared)
        self.end_interrupted()

    def _pass_on(self, event: Event) -> None:
        for follow in self.followers:
            follow(event)
