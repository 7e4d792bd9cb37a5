"""Writes the title and the text of a message to people."""

import re
import time

from sensor.config.settings import Settings
from sensor.core.events import AlertEvent, Cleared
from sensor.outputs import links
from sensor.outputs.apprise_sender import MessageContent
from sensor.outputs.storms import Notification
from sensor.rules.schedule import local_time

LISTED_CAMERAS = 6
EARLIER_SECONDS = 3.0  # from which a message also says when it began, as after a late name or a restart
UNKNOWN_ENDS = {
    "camera_lost": "the camera was lost",
    "stopped": "the sensor stopped watching",
    "actor_lost": "they went out of sight while still down",
}


def content_of(message: Notification, settings: Settings, late: bool) -> MessageContent:
    event, mark = message.latest(), "Late: " * late + "Unchecked: " * (message.events == message.unchecked == 1)
    sentence, camera = _sentence(event, settings), settings.title(event.camera)
    if message.events == 1:
        title = f"{mark}{sentence}" if is_about_outages(event, settings) else f"{mark}{sentence} ({camera})"
        lines = [f"{mark}{sentence}.", f"Camera {camera}, rule {event.rule}", clock(event.at_utc, settings)]
        if isinstance(event.start_utc, float) and event.at_utc - event.start_utc > EARLIER_SECONDS:
            lines.append(f"It began at {clock(event.start_utc, settings)}.")
    else:
        count = sum(message.alerts.values())
        what = f"{count} more alert{'s' * (count != 1)}" if count else f"{message.events} alerts ended"
        title = f"{mark}{what} for the rule {event.rule}"
        lines = [f"{title}.", f"The last, at {camera}: {sentence}."]
        lines += _listed("Cameras", [f"{settings.title(name)} ({n})" for name, n in message.alerts.items() if n])
        lines += _listed(
            "Back" if is_about_outages(event, settings) else "All clear", [*map(settings.title, message.over)]
        )
        lines.append(f"{clock(message.first_utc, settings)} to {clock(event.at_utc, settings)}")
    lines += _opinion(message, event)
    if late:
        lines.append(f"This message is late: it could not be sent until {clock(time.time(), settings)}.")
    jpeg = None if isinstance(event, Cleared) and message.events == 1 else links.picture(settings, event.alert)
    return MessageContent(title, lines, links.to_alert(settings, event.alert), jpeg)


def clock(utc: float, settings: Settings) -> str:
    return f"{local_time(utc, settings.timezone):%a %-d %b %H:%M:%S %Z}"


def is_about_outages(event: AlertEvent, settings: Settings) -> bool:
    return event.rule in settings.rules and settings.rules[event.rule].offline


def _sentence(event: AlertEvent, settings: Settings) -> str:
    if not isinstance(event, Cleared):
        return event.text
    if event.reason in UNKNOWN_ENDS:
        return f"No all-clear, since {UNKNOWN_ENDS[event.reason]}. It was: {event.text}"
    return (
        f"The camera {settings.title(event.camera)} is back"
        if is_about_outages(event, settings)
        else f"All clear. It was: {event.text}"
    )


def _opinion(message: Notification, event: AlertEvent) -> list[str]:
    lines = []
    if message.unchecked:
        which = "this alert is" if message.events == 1 else f"{message.unchecked} of them went out"
        lines.append(f"The assistant gave no answer, so {which} unchecked.")
    if event.description and not isinstance(event, Cleared):
        # Phones turn an address into a link, and a sign in the picture can make the model write one.
        words = re.sub(r"[.:](?=[^\W\d]|/)|\.(?=\d+\.\d)", r"\g<0> ", event.description)
        lines.append(f"The assistant says: “{words}”")
    return lines


def _listed(heading: str, cameras: list[str]) -> list[str]:
    more = f", and {len(cameras) - LISTED_CAMERAS} more" * (len(cameras) > LISTED_CAMERAS)
    return [f"{heading}: {', '.join(cameras[:LISTED_CAMERAS])}{more}"] if cameras else []
