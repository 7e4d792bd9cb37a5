"""Hands one message to an Apprise service, and says without secrets why that failed."""

import re
from typing import Any, NamedTuple

from sensor.config.notify import NotifySettings
from sensor.config.services import Service, is_a, overhearing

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

Progress = dict[str, Any]  # the recipients and parts that have got through, which another try leaves out


class Note(NamedTuple):
    title: str
    lines: list[str]  # complete without the title
    link: str | None = None
    jpeg: bytes | None = None


class Failure(NamedTuple):
    problem: str
    general: bool = False  # any other message would meet it too
    status: int | None = None
    partial: bool = False  # some of several recipients have it

    def is_about_the_content(self) -> bool:
        return self.status in ABOUT_THE_CONTENT


def send(destination: NotifySettings, note: Note, progress: Progress) -> Failure | None:
    from apprise import AppriseAttachment, NotifyFormat, NotifyType
    from apprise.attachment.memory import AttachMemory
    from apprise.conversion import convert_between

    service = destination.service()
    _keep_track(service, progress)
    if not re.search("[?&]rto=", destination.url.get_secret_value()):
        service.socket_read_timeout = ANSWER_SECONDS
    if is_a(service, "Ntfy"):
        service.click = service.click or note.link
    form = service.resolve_format(NotifyFormat.TEXT)
    markdown = form == NotifyFormat.MARKDOWN
    lines = [_inert(line, service, markdown or is_a(service, *MARKDOWN_CHATS)) for line in note.lines]
    body = "\n".join([*lines, note.link] if note.link else lines)
    if not markdown:  # Apprise's own way to that would put backslashes into the link
        body = convert_between(NotifyFormat.TEXT, form, body)
    has_title = service.title_maxlen > 0 and not is_a(service, "Discord", "Fluxer")  # they make it a first line
    attach = None
    if note.jpeg and service.attachment_support:
        attach = AppriseAttachment(AttachMemory(content=note.jpeg, name="alert.jpg", mimetype="image/jpeg"))
    with overhearing() as records:
        try:
            # Not through Apprise.notify, whose shared threads would let one hung service hold up others, and the exit.
            taken = service.notify(
                title=_inert(note.title, service, False) if has_title else "",
                body=body,
                body_format=form,
                body_passthrough=False,
                notify_type=NotifyType.WARNING,
                overflow="truncate",
                attach=attach,
            )
        except Exception as error:
            return Failure(f"Apprise failed with {type(error).__name__}; check the url")
    complaints = (each.getMessage() for each in records if each.levelname != "DEBUG" or "Exception" in str(each.msg))
    partial = len(service) > service.retry + 1 and any(key.startswith("sent ") for key in progress)
    return None if taken else diagnosis("\n".join(complaints))._replace(partial=partial)


def diagnosis(account: str) -> Failure:
    """Nothing of the `account` is passed on but a status."""
    # The status comes first, since a service's own words may quote the message, and so say anything.
    if match := re.search(r"error=([345]\d\d)|(?:\(|refused: )(55\d)(?:, b| )", account):
        status = int(match[1] or match[2])
        problem = f"the service answered {status}; check it, and the url"
        return Failure(problem, status not in MAYBE_ABOUT_THE_MESSAGE, status)
    for signs, problem in UNREACHABLE.items():
        if re.search(signs, account):
            return Failure(problem, general=True)
    if "timed out" in account:
        return Failure("got no answer in time; check the service")
    return Failure("the service did not take the message; check it, and the url")


def _inert(text: str, service: Service, markdown: bool) -> str:
    """One line that formats nothing and calls nobody."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)
    if markdown:
        text = re.sub(r"[\\`*_~|<>\[\]#]", r"\\\g<0>", text)
    return text.replace("@", "@\N{ZERO WIDTH SPACE}") if markdown or is_a(service, *MENTIONING) else text


def _keep_track(service: Service, progress: Progress) -> None:
    """Apprise keeps such a record only through its own retries, and ours last longer."""
    service.is_delivered = lambda key, per_message=False: f"sent {key!r}" in progress
    service.mark_delivered = lambda key, per_message=False: progress.update({f"sent {key!r}": True})
    service.remember = lambda key, value, per_message=False: progress.update({repr(key): value})
    service.recall = lambda key, default=None, per_message=False: progress.get(repr(key), default)
