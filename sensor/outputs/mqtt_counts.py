"""Today's crossings and visits as retained MQTT topics, and as sensors in Home Assistant."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from sensor.config.settings import Settings
from sensor.core.errors import SensorError
from sensor.counts.figures import Place, places_of
from sensor.counts.periods import date_of
from sensor.counts.report import day_totals
from sensor.outputs.topics import COUNTED_KINDS, KINDS_IN_ZONES, NO_STATE, Topics, slug

READ_SECONDS = 5.0  # between readings of the stored counts


class TodaysCount(NamedTuple):
    place: Place
    kind: str
    figure: str  # the name of a report's column

    @property
    def leaf(self) -> str:
        zone, line = self.place
        where = f"zones/{slug(zone)}/" if zone else f"lines/{slug(line)}/" if line else ""
        return f"today/{where}{self.figure}/{self.kind}"

    @property
    def key(self) -> str:
        return self.leaf.replace("/", "-")

    @property
    def name(self) -> str:
        (zone, line), who = self.place, COUNTED_KINDS[self.kind]
        if line:
            return f"{who} crossing {line} to the {self.figure} today"
        return f"{who} visiting {zone} today" if zone else f"{who} seen today"

    def discovery(self, topics: Topics, camera: str) -> dict[str, Any]:
        """Returns the fields of its sensor. That stays available while its camera is offline, as the count holds."""
        state = {"state_topic": topics.camera(camera, self.leaf), "availability": [{"topic": topics.availability()}]}
        return state | {"state_class": "total_increasing", "icon": "mdi:counter"}


def todays_counts(settings: Settings, camera: str) -> Iterator[TodaysCount]:
    for place, kind in product(places_of(settings.camera(camera)), KINDS_IN_ZONES):
        yield from (TodaysCount(place, kind, figure) for figure in (("left", "right") if place[1] else ("visits",)))


class CountStates:
    """Makes the counts' messages under one version of the settings."""

    def __init__(self, settings: Settings, topics: Topics) -> None:
        self._settings, self._read_at = settings, -math.inf
        self.topics = {
            topics.camera(camera, count.leaf): (camera, count)
            for camera in settings.watched()
            for count in todays_counts(settings, camera)
        }
        self._messages = dict.fromkeys(self.topics, NO_STATE)

    def messages(self) -> dict[str, str]:
        """Returns every topic's payload. A place that has not been watched today has no count, and not one of 0."""
        if time.monotonic() - self._read_at >= READ_SECONDS:
            self._read_at = time.monotonic()
            with suppress(SensorError):  # whoever stores them reports it
                self._read()
        return self._messages

    def _read(self) -> None:
        totals = day_totals(self._settings, date_of(time.time(), self._settings.timezone))
        rows = {(row.camera, (row.zone or "", row.line or ""), row.kind): row for row in totals if row.watched_seconds}
        watched = {(camera, place) for camera, place, _ in rows}
        for topic, (camera, (place, kind, figure)) in self.topics.items():
            count = getattr(rows.get((camera, place, kind)), figure, 0)
            self._messages[topic] = str(count) if (camera, place) in watched else NO_STATE
