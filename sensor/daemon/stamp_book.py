"""The timestamps and frame ids of all cameras whose frames are pushed."""

from sensor.config.cameras import MAX_CAMERAS
from sensor.core.events import Event, StatusChange
from sensor.core.stamps import Stamps
from sensor.daemon.messages import Noted


class StampBook:
    def __init__(self) -> None:
        self._cameras: dict[str, tuple[Noted, Stamps]] = {}  # the one heard of last comes last

    def note(self, noted: Noted) -> None:
        last, stamps = self._cameras.pop(noted.camera, (noted, Stamps()))
        if last.source != noted.source or noted.notes[0].time < last.notes[-1].time:  # stream time has begun anew
            stamps = Stamps()
        for note in noted.notes:
            stamps.note(*note)
        self._cameras[noted.camera] = noted, stamps
        if len(self._cameras) > MAX_CAMERAS:  # some have been removed from the settings
            del self._cameras[next(iter(self._cameras))]

    def onto(self, event: Event) -> Event:
        if event.camera not in self._cameras or (isinstance(event, StatusChange) and event.state == "online"):
            return event  # a camera comes online before any step has its frame, so it brings its own
        last, stamps = self._cameras[event.camera]
        return stamps.onto(event) if last.source == event.source else event
