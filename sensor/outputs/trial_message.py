"""Sends the console's test message to one destination."""

import queue
import threading
import time

from sensor.config.names import among
from sensor.config.settings import Settings
from sensor.core.events import VERSION, new_id
from sensor.outputs import links, message_text, webhook_sender
from sensor.outputs.apprise_sender import AppriseSender, MessageContent
from sensor.outputs.retry_queue import Failure

TIMEOUT_SECONDS = 20.0
TEXT = "This is a test. Nothing has happened"


def send_test(settings: Settings, destination: str, rule: str, camera: str | None, jpeg: bytes | None) -> str | None:
    """Tries once, and returns None if the test was delivered, or else the problem, which holds no secret."""
    names = [*settings.notify, *settings.webhooks]
    if not (found := [destination] if destination in names else among([destination], names)):
        return f"there is no destination '{destination}'; add it under [notify.NAME]"
    outcome: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def attempt() -> None:
        try:
            if found[0] in settings.notify:
                failure = _send_message(settings, found[0], rule, camera, jpeg)
            else:
                failure = _post_request(settings, found[0], rule, camera)
            outcome.put(failure.problem if failure else None)
        except Exception as error:  # its text may quote the address
            outcome.put(f"failed with {type(error).__name__}")

    threading.Thread(target=attempt, daemon=True).start()
    try:
        return outcome.get(timeout=TIMEOUT_SECONDS)
    except queue.Empty:
        return f"got no answer in {TIMEOUT_SECONDS:g} s; check the service, and the url"


def _send_message(settings: Settings, name: str, rule: str, camera: str | None, jpeg: bytes | None) -> Failure | None:
    about = f"Camera {settings.title(camera)}, rule {rule}" if camera else f"Rule {rule}"
    lines = [f"{TEXT}.", about, message_text.clock(time.time(), settings)]
    content = MessageContent(f"Test from {settings.name}", lines, links.console(settings), jpeg)
    return AppriseSender(settings.notify[name]).send(content)


def _post_request(settings: Settings, name: str, rule: str, camera: str | None) -> Failure | None:
    """The body has a type of its own, and neither `alert` nor `action`, so that no receiver takes it for an alert."""
    body = {"type": "test", "v": VERSION, "sensor": settings.name, "at_utc": round(time.time(), 3)}
    body |= {"camera": camera, "rule": rule, "text": TEXT}
    return webhook_sender.post(settings.webhooks[name], f"test-{new_id()}", body)
