"""Hands one message to an Apprise service, and says without secrets why that failed."""

import re
from typing import Any, NamedTuple

from sensor.config.notify import NotifySettings
from sensor.config.services import Service, is_a, overhearing
from sensor.outputs.retry_queue import Failure

ANSWER_SECONDS = 30.0  # Apprise's own 4 s are too few for a picture on a slow line
# Apprise takes these for plain text, but they render Markdown.
MARKDOWN_CHATS = "Discord", "Fluxer", "Mattermost", "Zulip", "Revolt"
MENTIONING = *MARKDOWN_CHATS, "Slack", "Telegram", "Matrix", "RocketChat", "Mastodon", "Misskey", "Twitter", "GitHub"
UNREACHABLE = {
    "Connection refused": "the connection was refused; check the service, and the url",
    "CERTIFICATE_VERIFY_FAILED|certificate verify failed": "its certificate is not trusted; check it, and the url",
    r"\[SSL|STARTTLS": "TLS failed; check the url's scheme and port",
    "NameResolutionError|not known|name resolution|No address": "its host name is not known; check the url, and DNS",
    "ProxyError": "the proxy failed; check HTTPS_PROXY and HTTP_PROXY",
    "ConnectTimeout|unreachable|No route": "cannot connect; check the service, and the url",
    r"\(53[0458],|AUTH extension": "the mail server refused the login; check the url's user and password",
    r"\(4[25]\d, b": "the mail server asks to try later",
    "Connection error while submitting": "cannot connect to the mail server; check it, and the url",
}
ABOUT_THE_CONTENT = 400, 413, 415, 422, 552, 554  # the last two are SMTP's
MAYBE_ABOUT_THE_MESSAGE = *ABOUT_THE_CONTENT, 409, 500, 550, 551, 553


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
        arguments = _formatted(content, service)
        with overhearing() as records:
            try:
                # Apprise.notify has shared threads, in which one hung service would hold up the others, and the exit.
                taken = service.notify(**arguments, notify_type=NotifyType.WARNING, overflow="truncate")
            except Exception as error:
                return Failure(f"Apprise failed with {type(error).__name__}; check the url")
        has_several = len(service) > service.retry + 1
        self.has_reached_some = has_several and any(key.startswith("sent ") for key in self._progress)
        if taken:
            return None
        complaints = (each for each in records if each.levelname != "DEBUG" or "Exception" in str(each.msg))
        failure = diagnosis("\n".join(each.getMessage() for each in complaints))
        return failure._replace(is_outage=failure.is_outage and not self.has_reached_some)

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


def diagnosis(logged: str) -> Failure:
    """Reads the cause from what Apprise has logged. The log may hold secrets, so only a status is quoted."""
    # The status comes first, since a service's own words may quote the message, and so say anything.
    if match := re.search(r"error=([345]\d\d)|(?:\(|refused: )(55\d)(?:, b| )", logged):
        status = int(match[1] or match[2])
        problem = f"the service answered {status}; check it, and the url"
        return Failure(problem, status, is_outage=status not in MAYBE_ABOUT_THE_MESSAGE)
    for signs, problem in UNREACHABLE.items():
        if re.search(signs, logged):
            return Failure(problem, is_outage=True)
    if "timed out" in logged:
        return Failure("got no answer in time; check the service")
    return Failure("the service did not take the message; check it, and the url")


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
    has_title = service.title_maxlen > 0 and not is_a(service, "Discord", "Fluxer")  # they make it a first line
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
