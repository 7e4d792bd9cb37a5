"""Keeps the running cameras in line with the settings."""

import logging
from collections import deque
from collections.abc import Callable
from pathlib import Path

from sensor.capture.recording import Recording
from sensor.client import replay_endpoint
from sensor.config.settings import Settings
from sensor.core.cores import usable_cores
from sensor.core.errors import InputError, SensorError
from sensor.core.events import REMOVED, SETTINGS_CHANGED, EpisodeEvent, Event
from sensor.core.unfinished import Unfinished
from sensor.daemon.camera_worker import CameraWorker
from sensor.daemon.features_worker import FeaturesWorker
from sensor.daemon.messages import Play, Unwatch
from sensor.features.registry import step_format
from sensor.storage.camera_addresses import CameraAddresses

log = logging.getLogger(__name__)


def play_orders(settings: Settings) -> dict[str, Play]:
    form = step_format(settings)
    orders = {}
    for name, camera in settings.watched().items():
        address = settings.address(name)
        is_plain = camera.privacy == "off"  # a blurred clip has no use for a larger stream, and a voice tells who it is
        main_stream = camera.record_address() if camera.record and is_plain else None
        keeps_frames = camera.stores_pictures and address.kind in ("device", "push")
        orders[name] = Play(
            name,
            address,
            camera.loop,
            form,
            settings.data_folder(),
            main_stream,
            camera.record_sound and is_plain,
            keeps_frames,
            camera.rotate,
            camera.privacy,
        )
    return orders


def check_sources(settings: Settings) -> None:
    """A camera may be down for now, but a file that cannot be read is a mistake."""
    if settings.http == "off" and not settings.has_sources():
        raise InputError(
            "there is no camera to watch, and no console to add one in; "
            "give an address, as in: action-sensor run rtsp://HOST/PATH"
        )
    for order in play_orders(settings).values():
        if order.address.kind == "file":
            with Recording(Path(order.address.location)) as recording:
                next(recording.frames())
    check_push_places(settings)


def check_push_places(settings: Settings) -> None:
    taken = dict.fromkeys(map(_place, (settings.bind, replay_endpoint(settings.bind))), "the events")
    for name in settings.watched():
        if (address := settings.address(name)).kind == "push":
            address.access.check(address.endpoint)
            if user := taken.get(place := _place(address.endpoint)):
                raise InputError(
                    f"camera {name}: {address.shown} is taken by {user}; choose another, as in push://:5560"
                )
            taken[place] = f"camera {name}"


def _place(endpoint: str) -> str:
    """A port counts as taken on every address."""
    return endpoint if endpoint.startswith("ipc://") else endpoint.rpartition(":")[2]


class Cameras:
    def __init__(self, new_worker: Callable[[Play], CameraWorker]) -> None:
        self.watched: dict[str, CameraWorker] = {}
        self.leaving: list[CameraWorker] = []
        self._new_worker = new_worker
        self._waiting: deque[CameraWorker] = deque()

    def apply(self, settings: Settings, features: FeaturesWorker) -> None:
        """Cameras whose source has not changed are left running."""
        orders = play_orders(settings)
        try:
            CameraAddresses(settings.data_folder()).note({name: order.address for name, order in orders.items()})
        except (SensorError, OSError) as error:  # a full disk must not keep the cameras from being watched
            log.warning("cannot record the cameras' addresses, so an earlier camera's marks may apply: %s", error)
        for name, camera in list(self.watched.items()):
            if camera.order != orders.get(name):
                camera.retire(SETTINGS_CHANGED if name in orders else REMOVED)
                features.send(Unwatch(name))
                self.leaving.append(self.watched.pop(name))
        for name, order in orders.items():
            if name not in self.watched:
                self.watched[name] = camera = self._new_worker(order)
                features.watch(camera)
                self._waiting.append(camera)
            self.watched[name].records = settings.camera(name).stores_pictures
        self._start_some()

    def follow(self, event: Event, unfinished: Unfinished) -> None:
        if isinstance(event, EpisodeEvent) and event.camera in self.watched:
            self.watched[event.camera].follow(event, unfinished)

    def tidy(self) -> None:
        self._start_some()
        for camera in self.watched.values():
            camera.log_trouble()
        for camera in [camera for camera in self.leaving if not camera.running]:
            camera.ring.close()
            self.leaving.remove(camera)

    def workers(self) -> list[CameraWorker]:
        return [*self.watched.values(), *self.leaving]

    def _start_some(self) -> None:
        """Dozens that start at once take the cores for seconds, while the first ones' rings overflow."""
        at_once = max(1, usable_cores() - 1)  # one core stays for naming what the others already see
        while self._waiting and sum(each.running and not each.ready for each in self.workers()) < at_once:
            if not (camera := self._waiting.popleft()).retired:
                camera.start()
