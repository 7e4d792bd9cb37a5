"""Checks for `doctor` that an Apprise service accepts connections, without sending it a message."""

import socket
import sys
from urllib.parse import urlsplit
from urllib.request import getproxies

from sensor.config.notify import NotifySettings
from sensor.config.services import Service, is_a
from sensor.outputs.apprise_failures import diagnosis
from sensor.outputs.follower import Unreachable
from sensor.outputs.webhook_sender import CONNECT_SECONDS

UNTRIED = "a test message from the console tries the rest"


def probe(destination: NotifySettings) -> str:
    service = destination.service()
    try:
        if is_a(service, "Email"):
            return _mail(service)
        if (server := _server(service)) is None:
            return f"a valid address for {service.service_name}; {UNTRIED}"
        socket.create_connection(server, CONNECT_SECONDS).close()
    except OSError as error:
        raise Unreachable(diagnosis(str(error)).problem) from None
    return f"{service.service_name} accepts connections; nothing was sent, and {UNTRIED}"


def _mail(service: Service) -> str:
    from apprise.plugins.email.smtp import AppriseSMTPController

    login = service.user, service.password
    with AppriseSMTPController(
        service.smtp_host, service.port, service.secure_mode, *login, service.verify_certificate
    ):
        return f"the mail server accepts {'the login' if all(login) else 'connections'}; nothing was sent"


def _server(service: Service) -> tuple[str, int] | None:
    """Returns the service's host and port, or None unless it is reached by direct HTTP to a known host."""
    if not hasattr(sys.modules[type(service).__module__], "requests"):
        return None
    # Many addresses have a token in the place of a host, and that must not go out as a DNS query.
    if "host" in service.template_tokens:
        own = service.host and getattr(service, "mode", None) != "cloud"
        url = f"http{'s' * service.secure}://{service.host}:{service.port or ''}" if own else None
    else:
        url = getattr(service, "webhook_url" if is_a(service, "Slack") else "notify_url", None)
    if not isinstance(url, str) or "{" in (address := urlsplit(url)).netloc or address.scheme in getproxies():
        return None
    return (address.hostname, address.port or (443 if address.scheme == "https" else 80)) if address.hostname else None
