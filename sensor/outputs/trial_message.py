"""Sends the console's test message to one destination."""

import queue
import threading
import time

from sensor.config.added_destinations import names_in
from sensor.config.names import among
from sensor.config.reach import phone_url
from sensor.config.settings import Settings
from sensor.core.events import VERSION, new_id
from sensor.outputs import message_text, webhook_sender
from sensor.outputs.apprise_failures import ABOUT_THE_CONTENT
from sensor.outputs.apprise_sender import AppriseSender, MessageContent
from sensor.outputs.retry_queue import Failure

TIMEOUT_SECONDS = 20.0
TEXT = "This is a test. Nothing has happened"


def send_test(
    settings: Settings, destination: str, rule: str | None, camera: str | None, jpeg: bytes | None
) -> str | None:
    """Tries once, and returns None if the test was delivered, or else the problem, which holds no secret."""
    names = names_in(settings)
    if not (found := [destination] if destination in names else among([destination], names)):
        return f"there is no destination '{destination}'"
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


def _send_message(
    settings: Settings, name: str, rule: str | None, camera: str | None, jpeg: bytes | None
) -> Failure | None:
    about = ", ".join(filter(None, [camera and f"Camera {settings.title(camera)}", rule and f"rule {rule}"]))
    lines = filter(None, [f"{TEXT}.", about[:1].upper() + about[1:], message_text.clock(time.time(), settings)])
    content = MessageContent(f"Test from {settings.name}", list(lines), phone_url(settings), jpeg)
    failure = (sender := AppriseSender(settings.notify[name])).send(content)
    if failure and jpeg and failure.status in ABOUT_THE_CONTENT:  # as with an alert
        without_picture = Failure(f"it went without its picture, since {failure.problem}")
        return sender.send(content._replace(jpeg=None)) or without_picture
    return failure


def _post_request(settings: Settings, name: str, rule: str | None, camera: str | None) -> Failure | None:
    """The body has a type of its own, and neither `alert` nor `action`, so that no receiver takes it for an alert."""
    body = {"type": "test", "v": VERSION, "sensor": settings.name, "at_utc": round(time.time(), 3)}
    body |= {"camera": camera, "rule": rule, "text": TEXT}
    return webhook_sender.post(settings.webhooks[name], f"test-{new_id()}", body)
