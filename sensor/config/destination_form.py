"""What the console's form for a destination takes, and the settings that come of it."""

import re
import secrets
from typing import Annotated, Literal, NamedTuple, Self
from urllib.parse import quote, urlencode

from pydantic import Field, SecretStr, ValidationError

from sensor.config.alerts import MAX_URL_LENGTH, WebhookSettings
from sensor.config.notify import NotifySettings
from sensor.config.services import refuse_local
from sensor.core.errors import InputError
from sensor.core.mistakes import reason
from sensor.core.validation import Section

MAX_FIELD_LENGTH = 500
HOST = r"[A-Za-z0-9][A-Za-z0-9.-]*|\[[0-9a-fA-F:.]+\]"
MAILBOX = r"[^\s@,;<>]+@[^\s@,;<>]+"

ServiceName = Literal["ntfy", "telegram", "pushover", "mail", "webhook", "apprise"]
Text = Annotated[str, Field(max_length=MAX_FIELD_LENGTH)]
Secret = Annotated[SecretStr, Field(max_length=MAX_URL_LENGTH)]


class _Blank(NamedTuple):
    """A field of one service's form."""

    label: str
    pattern: str = ".+"
    advice: str = "one line of text"
    is_needed: bool = True


_LOGIN = {"username": _Blank("user name", is_needed=False), "password": _Blank("password", is_needed=False)}
_KEY = r"[A-Za-z0-9]+", "letters and digits, as Pushover shows them"
BLANKS: dict[ServiceName, dict[str, _Blank]] = {
    "ntfy": {
        "server": _Blank("server", rf"(https?://)?({HOST})(:[0-9]{{1,5}})?/?", "an address such as https://ntfy.sh"),
        "topic": _Blank("topic", r"[A-Za-z0-9_-]{1,64}", "up to 64 letters, digits, dashes and underscores"),
        "token": _Blank("access token", r"[!-~]+", "one word, such as tk_…", is_needed=False),
        **_LOGIN,
    },
    "telegram": {
        "token": _Blank("bot's token", r"[0-9]+:[A-Za-z0-9_-]+", "a number, a colon and letters, as BotFather gave it"),
        "chat": _Blank("chat", r"-?[0-9]{1,32}|@[A-Za-z0-9_]+", "a number, such as 123456789"),
    },
    "pushover": {"user_key": _Blank("user key", *_KEY), "token": _Blank("application's token", *_KEY)},
    "mail": {
        "server": _Blank("server", rf"({HOST})(:[0-9]{{1,5}})?", "a host and its port, such as smtp.example.com:587"),
        "to": _Blank("recipient", rf"{MAILBOX}(\s*[,;]\s*{MAILBOX})*", "a mail address, or several with commas"),
        "sender": _Blank("sender", MAILBOX, "one mail address", is_needed=False),
        **_LOGIN,
    },
    "webhook": {"url": _Blank("address"), "secret": _Blank("secret", is_needed=False)},
    "apprise": {"url": _Blank("address")},
}


class AlertsWebhook(WebhookSettings):
    """A webhook of the console. It gets only the alerts of its rules, even while no rule names it."""


class DestinationFields(Section):
    """The fields that are no secret. A service takes only some of them."""

    server: Text | None = None  # of ntfy or mail, with its port
    username: Text | None = None
    chat: Text | None = None  # of Telegram
    to: Text | None = None
    sender: Text | None = None
    unencrypted: bool | None = None  # mail without TLS
    public: bool | None = None
    all_clear: bool | None = None
    daily_summary: Text | None = None


class DestinationForm(DestinationFields):
    """What is left out stays as it is stored, and an empty text clears a field."""

    service: ServiceName
    topic: Secret | None = None
    token: Secret | None = None
    user_key: Secret | None = None
    password: Secret | None = None
    url: Secret | None = None
    secret: Secret | None = None

    def filled(self, stored: Self | None) -> Self:
        """Returns the whole form to store. Raises InputError if it makes no destination."""
        given = self.model_dump(exclude_none=True)
        kept = stored.model_dump(exclude_none=True) if stored and stored.service == self.service else {}
        form = self.model_validate({key: value for key, value in (kept | given).items() if value})
        has_moved = (form.server, form.unencrypted) != (kept.get("server"), kept.get("unencrypted"))
        if has_moved and (left_out := [key for key in form.secrets() if key not in given]):
            label = BLANKS[self.service][left_out[0]].label
            raise InputError(f"type the {label} again, since the server or its encryption has changed")
        if form.service == "webhook" and not form.secret:  # its receiver checks no signature
            form = form.model_copy(update={"secret": SecretStr(secrets.token_hex(32))})
        form.settings()
        return form

    def secrets(self) -> list[str]:
        """Returns the names of the secret fields that are filled in."""
        return [key for key, value in self if isinstance(value, SecretStr)]

    def settings(self) -> NotifySettings | WebhookSettings:
        texts = self._checked_texts()
        try:
            if self.service == "webhook":
                return AlertsWebhook.model_validate(texts)
            refuse_local(url := self._address(texts))
            options = self.model_dump(include={"public", "all_clear", "daily_summary"}, exclude_none=True)
            return NotifySettings(url=SecretStr(url), **options)
        except ValidationError as error:
            raise InputError(reason(error.errors()[0])) from None
        except ValueError as error:
            raise InputError(str(error)) from None

    def _checked_texts(self) -> dict[str, str]:
        """Returns each of the service's fields, or an empty text for it. No error quotes one."""
        blanks, texts = BLANKS[self.service], {}
        options = () if self.service == "webhook" else ("public", "all_clear", "daily_summary")
        taken = {"service", *blanks, *options, *["unencrypted"] * (self.service == "mail")}
        if foreign := next((key for key, value in self if value and key not in taken), None):
            raise InputError(f"{self.service} takes no '{foreign}'; leave it out")
        for key, blank in blanks.items():
            value = getattr(self, key) or ""
            text = value.get_secret_value() if isinstance(value, SecretStr) else value
            text = texts[key] = text if key in ("password", "secret") else text.strip()
            if not text and blank.is_needed:
                raise InputError(f"fill in the {blank.label}")
            if text and not (text.isprintable() and re.fullmatch(blank.pattern, text)):
                raise InputError(f"the {blank.label} must be {blank.advice}")
        if bool(texts.get("username")) != bool(texts.get("password")):
            raise InputError("give both the user name and the password, or neither")
        if texts.get("username") and texts.get("token"):
            raise InputError("give either the access token, or the user name and the password")
        if (port := re.search(r":([0-9]+)/?$", texts.get("server", ""))) and not 0 < int(port[1]) < 65536:
            raise InputError("the server's port must be from 1 to 65535")
        return texts

    def _address(self, texts: dict[str, str]) -> str:
        user, password = (quote(texts.get(key, ""), safe="") for key in ("username", "password"))
        login = f"{user}:{password}@" if user else ""
        match self.service:
            case "ntfy":
                scheme, _, server = texts["server"].rstrip("/").rpartition("://")
                query = _query(mode="private", token=texts["token"])
                return f"{'ntfy' if scheme == 'http' else 'ntfys'}://{login}{server}/{texts['topic']}?{query}"
            case "telegram":
                return f"tgram://{texts['token']}/{texts['chat']}"
            case "pushover":
                return f"pover://{texts['user_key']}@{texts['token']}"
            case "mail":
                recipients = re.split(r"\s*[,;]\s*", texts["to"])
                own = texts["username"] if re.fullmatch(MAILBOX, texts["username"]) else recipients[0]
                host = re.sub(r":[0-9]+$", "", texts["server"]).strip("[]")
                query = _query(smtp=host, to=",".join(recipients), **{"from": texts["sender"] or own})
                return f"{'mailto' if self.unencrypted else 'mailtos'}://{login}{texts['server']}?{query}"
        return texts["url"]


def _query(**values: str) -> str:
    return urlencode({key: value for key, value in values.items() if value}, quote_via=quote)
