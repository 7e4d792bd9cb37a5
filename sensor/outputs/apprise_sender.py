"""Hands one message to an Apprise service, in the form that this service takes."""

import html
import re
from typing import Any, NamedTuple

from sensor.config.notify import NotifySettings
from sensor.config.services import Service, is_a, overhearing
from sensor.outputs.apprise_failures import diagnosis
from sensor.outputs.retry_queue import Failure

ANSWER_SECONDS = 30.0  # Apprise's own 4 s are too few for a picture on a slow line
# Apprise takes these for plain text, but they render Markdown.
MARKDOWN_CHATS = "Discord", "Fluxer", "Mattermost", "Zulip", "Revolt"
TITLE_IN_THE_TEXT = "Discord", "Fluxer", "Slack"  # there it would only repeat the first line, or the preview
MENTIONING = *MARKDOWN_CHATS, "Slack", "Telegram", "Matrix", "RocketChat", "Mastodon", "Misskey", "Twitter", "GitHub"


class MessageContent(NamedTuple):
    title: str
    lines: list[str]  # they make sense without the title, which some services lack
    link: str | None = None
    jpeg: bytes | None = None


class AppriseSender:
    """Sends to one destination. A second `send` leaves out the recipients and parts that the first has reached."""

    def __init__(self, destination: NotifySettings) -> None:
        self.destination = destination
        self._progress: dict[str, Any] = {}
        self.has_reached_some = False  # of several recipients

    def begin_message(self) -> None:
        """Forgets who has been reached, since the next `send` is about something else."""
        self._progress, self.has_reached_some = {}, False

    def send(self, content: MessageContent) -> Failure | None:
        """Tries once, and returns None if everyone has the message."""
        from apprise import NotifyType

        service = self._service()
        if is_a(service, "Ntfy"):
            service.click = service.click or content.link
        if is_a(service, "Slack"):
            _add_preview(service, content.title)
        arguments = _formatted(content, service)
        with overhearing() as records:
            try:
                # Apprise.notify has shared threads, in which one hung service would hold up the others, and the exit.
                taken = service.notify(**arguments, notify_type=NotifyType.WARNING, overflow="truncate")
            except Exception as error:
                return Failure(f"Apprise failed with {type(error).__name__}; check the url")
        has_sent_some = any(key.startswith("sent ") for key in self._progress)  # recipients, or parts
        self.has_reached_some = has_sent_some and len(service) > service.retry + 1
        if taken:
            return None
        complaints = (each for each in records if each.levelname != "DEBUG" or "Exception" in str(each.msg))
        answers = (each for each in records if str(each.msg).startswith("Response Details"))
        failure = diagnosis(*("\n".join(each.getMessage() for each in some) for some in (complaints, answers)))
        return failure._replace(is_outage=failure.is_outage and not has_sent_some)

    def _service(self) -> Service:
        service, progress = self.destination.service(), self._progress
        if not re.search("[?&]rto=", self.destination.url.get_secret_value()):
            service.socket_read_timeout = ANSWER_SECONDS
        # Apprise remembers whom it has reached only through its own retries, and ours last longer.
        service.is_delivered = lambda key, per_message=False: f"sent {key!r}" in progress
        service.mark_delivered = lambda key, per_message=False: progress.update({f"sent {key!r}": True})
        service.remember = lambda key, value, per_message=False: progress.update({repr(key): value})
        service.recall = lambda key, default=None, per_message=False: progress.get(repr(key), default)
        return service


def _add_preview(slack: Service, title: str) -> None:
    """Apprise sends Slack only attachments, and a phone's notification shows nothing of those."""
    post, preview = slack._send, {"text": html.escape(_escaped(title, slack, False), quote=False), "mrkdwn": False}

    def post_with_preview(url: str, payload: dict[str, Any], **more: Any) -> Any:
        return post(url, preview | payload if "attachments" in payload else payload, **more)

    slack._send = post_with_preview


def _formatted(content: MessageContent, service: Service) -> dict[str, Any]:
    """Returns the title, body and attachment in the format that this service takes."""
    from apprise import AppriseAttachment, NotifyFormat
    from apprise.attachment.memory import AttachMemory
    from apprise.conversion import convert_between

    form = service.resolve_format(NotifyFormat.TEXT)
    markdown = form == NotifyFormat.MARKDOWN
    lines = [_escaped(line, service, markdown or is_a(service, *MARKDOWN_CHATS)) for line in content.lines]
    body = "\n".join([*lines, content.link] if content.link else lines)
    if not markdown:  # Apprise's conversion to Markdown would put backslashes into the link
        body = convert_between(NotifyFormat.TEXT, form, body)
    has_title = service.title_maxlen > 0 and not is_a(service, *TITLE_IN_THE_TEXT)
    title, attach = _escaped(content.title, service, False) if has_title else "", None
    if content.jpeg and service.attachment_support:
        attach = AppriseAttachment(AttachMemory(content=content.jpeg, name="alert.jpg", mimetype="image/jpeg"))
    return {"title": title, "body": body, "body_format": form, "body_passthrough": False, "attach": attach}


def _escaped(text: str, service: Service, markdown: bool) -> str:
    """Returns the text as one line that has no markup and mentions nobody."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)
    if markdown:
        text = re.sub(r"[\\`*_~|<>\[\]#]", r"\\\g<0>", text)
    return text.replace("@", "@\N{ZERO WIDTH SPACE}") if markdown or is_a(service, *MENTIONING) else text
