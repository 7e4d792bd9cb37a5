"""Opens an Apprise address, and keeps it out of logs and errors. Apprise is slow to load, so that is done on demand."""

import difflib
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any
from urllib.parse import unquote

Service = Any  # one of Apprise's plugins, which differ in their attributes

EXAMPLE = "ntfys://HOST/TOPIC or mailtos://USER:PASSWORD@HOST?to=ADDRESS"
# These act on the sensor's machine, as the daemon's user.
LOCAL_SERVICES = "Syslog", "DBus", "GLib", "Gnome", "MacOSX", "SwiftDialog", "Windows", "Blink1", "CUPS"
FILE_OPTIONS = "template", "keyfile", "subfile", "pgp_key", "pgp_privkey"  # with these, Apprise reads a file
TLS_FROM_THE_START_PORT, STARTTLS_PORT = 465, 587
TALKATIVE = "urllib3", "requests", "requests_oauthlib", "oauthlib"  # they quote addresses

_heard: ContextVar[list[logging.LogRecord] | None] = ContextVar("heard", default=None)


@contextmanager
def overhearing() -> Iterator[list[logging.LogRecord]]:
    """What Apprise logs in this thread. It is the only account of a failure, and full of secrets."""
    records: list[logging.LogRecord] = []
    token = _heard.set(records)
    try:
        yield records
    finally:
        _heard.reset(token)


def open_service(url: str, strict: bool = False) -> Service:
    """Contacts nobody. Raises ValueError, with a cause that holds no part of the address but its scheme.

    Apprise only warns of a recipient that it drops, who would then never hear of an alert. `strict` refuses that too.
    """
    plugins = _plugins()
    from apprise import Apprise, AppriseAsset

    if not (match := re.match(r"([A-Za-z0-9]{1,20})://", url)):
        raise ValueError(f"write an Apprise address, such as {EXAMPLE}")
    scheme = match[1].lower()
    if scheme in plugins and not plugins[scheme].enabled:
        needs = plugins[scheme].requirements
        package = needs.get("packages_required") or needs.get("packages_recommended")
        remedy = f"install the Python package {package}" if package else "choose another service"
        raise ValueError(f"{scheme}:// cannot be used on this machine; {remedy}")
    # Without these masks, phones would fetch Apprise's logo from GitHub. A redirect would turn a POST into a GET.
    plain: dict[str, Any] = {"image_url_mask": "", "image_url_logo": "", "image_path_mask": False}
    asset = AppriseAsset(app_id="action-sensor", app_desc="action-sensor", http_redirects=False, **plain)
    with overhearing() as records:
        try:
            service = Apprise.instantiate(url, asset=asset, suppress_exceptions=False)
            complaint = next((each.getMessage() for each in records if each.levelno == logging.WARNING), None)
        except Exception as error:
            service, complaint = None, str(error)
    if service is not None and not (strict and complaint):
        if is_a(service, "Email") and not re.search("[?&]mode=", url, re.IGNORECASE):
            _secure_by_port(service)
        return service
    if complaint is None and scheme in ("http", "https"):
        raise ValueError("Apprise knows no service at that address; a receiver of your own is one of the [webhooks]")
    if complaint is None and scheme not in plugins:
        close = difflib.get_close_matches(scheme, plugins.schemas(), n=1)
        remedy = f"did you mean {close[0]}://?" if close else f"write an address such as {EXAMPLE}"
        raise ValueError(f"Apprise knows no service {scheme}://; {remedy}")
    cause = _without_secrets(complaint, url) if complaint else "a part is missing or misplaced"
    raise ValueError(f"this {scheme}:// address is not valid ({cause}); compare it with Apprise's page on the service")


def refuse_local(url: str) -> None:
    """Raises ValueError for an address that would use this machine or its files. It opens neither."""
    plugins = _plugins()
    from apprise.plugins import url_to_dict

    scheme = url.partition("://")[0].lower()
    if scheme in plugins and _derives(plugins[scheme], LOCAL_SERVICES):
        raise ValueError(f"{scheme}:// acts on the sensor's own machine, so only the settings file may name it")
    if any(map((url_to_dict(url) or {}).get, FILE_OPTIONS)):
        raise ValueError("this address names a template or a key file, so only the settings file may have it")


def is_a(service: Service, *names: str) -> bool:
    """By the names of Apprise's classes, without their prefix."""
    return _derives(type(service), names)


def _derives(plugin: type, names: tuple[str, ...]) -> bool:
    return any(base.__name__.removeprefix("Notify") in names for base in plugin.__mro__)


def _secure_by_port(mail: Service) -> None:
    """Apprise goes by the scheme or the provider alone, and would wait on port 465 for a greeting that never comes."""
    if mail.port == TLS_FROM_THE_START_PORT:
        mail.secure_mode = "ssl"
    elif mail.port == STARTTLS_PORT and mail.secure_mode == "ssl":
        mail.secure_mode = "starttls"


@cache
def _plugins() -> Any:
    def divert(record: logging.LogRecord) -> bool:
        if (records := _heard.get()) is not None:
            records.append(record)
        return False

    own = logging.getLogger("apprise")
    own.addFilter(divert)
    own.setLevel(logging.DEBUG)
    own.propagate = False
    for name in TALKATIVE:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    warnings.filterwarnings("ignore", module="urllib3")

    from apprise.manager_plugins import NotificationManager

    plugins = NotificationManager()
    plugins.load_modules()
    return plugins


def _without_secrets(complaint: str, url: str) -> str:
    """Keeps only plain words that share nothing with the address."""
    address = unquote(url.partition("://")[2]).casefold()
    parts = re.findall(r"[^\W_]{4,}", address)

    def is_harmless(word: str) -> bool:
        is_plain = re.fullmatch(r"[a-z]+(-[a-z]+)?", word) and not any(part in word for part in parts)
        return bool(is_plain) and (len(word) < 4 or word not in address)

    words = (word.strip(".,:;") for word in re.sub(r"\(.*\)|'.*'|\".*\"", "", complaint).split())
    return " ".join(word for word in words if is_harmless(word.casefold()))[:200].removesuffix(" and will be ignored")
