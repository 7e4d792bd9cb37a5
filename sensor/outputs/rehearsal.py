"""Sends a test message to one destination."""

import queue
import threading
import time

from sensor.config.names import among
from sensor.config.settings import Settings
from sensor.core.events import VERSION, new_id
from sensor.outputs import courier, links, receiver, wording
from sensor.outputs.follower import Unreachable

PATIENCE_SECONDS = 20.0
TEXT = "This is a test. Nothing has happened"


def send_test(settings: Settings, destination: str, rule: str, camera: str | None, jpeg: bytes | None) -> str | None:
    """Returns the problem, which holds no secret, or None if it was delivered. It tries once."""
    names = [*settings.notify, *settings.webhooks]
    if not (found := [destination] if destination in names else among([destination], names)):
        return f"there is no destination '{destination}'; add it under [notify.NAME]"
    outcome: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def attempt() -> None:
        try:
            to_people = found[0] in settings.notify
            outcome.put(
                _tell(settings, found[0], rule, camera, jpeg) if to_people else _call(settings, found[0], rule, camera)
            )
        except Unreachable as error:
            outcome.put(str(error))
        except Exception as error:  # its text may quote the address
            outcome.put(f"failed with {type(error).__name__}")

    threading.Thread(target=attempt, daemon=True).start()
    try:
        return outcome.get(timeout=PATIENCE_SECONDS)
    except queue.Empty:
        return f"got no answer in {PATIENCE_SECONDS:g} s; check the service, and the url"


def _tell(settings: Settings, name: str, rule: str, camera: str | None, jpeg: bytes | None) -> str | None:
    about = f"Camera {settings.title(camera)}, rule {rule}" if camera else f"Rule {rule}"
    lines = [f"{TEXT}.", about, wording.clock(time.time(), settings)]
    note = courier.Note(f"Test from {settings.name}", lines, links.console(settings), jpeg)
    failure = courier.send(settings.notify[name], note, {})
    return failure.problem if failure else None


def _call(settings: Settings, name: str, rule: str, camera: str | None) -> str | None:
    """Its type is its own, and it has neither `alert` nor `action`."""
    body = {"type": "test", "v": VERSION, "sensor": settings.name, "at_utc": round(time.time(), 3)}
    body |= {"camera": camera, "rule": rule, "text": TEXT}
    return receiver.post(settings.webhooks[name], f"test-{new_id()}", body).problem
