"""Signed HTTP requests for the events that a rule chooses."""

import base64
import hmac
import json
import logging
import time
from contextlib import AbstractContextManager
from typing import Any

from sensor.config.alerts import WebhookSettings
from sensor.config.settings import Settings
from sensor.events import Event
from sensor.outputs import rules
from sensor.outputs.follower import Destination, Unreachable
from sensor.outputs.roster import following
from sensor.status import Host

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10.0
# These blame the event, not the receiver. Trying for ever would keep back every later alert.
REJECTIONS, MAX_REJECTIONS = (400, 413, 422), 5
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def calling(host: Host) -> AbstractContextManager[None]:
    return following(host, "webhook", lambda settings: settings.webhooks, lambda *args: Webhook(host, *args))


class Webhook(Destination):
    def __init__(self, host: Host, name: str, memory: dict[str, Any]) -> None:
        self._host = host
        self._name = name
        self._fired: rules.Fired = memory.setdefault("fired", {})
        self._checked: Settings | None = None
        self._rejections = 0

    def tend(self) -> None:
        settings = self._host.settings
        if settings is not self._checked and (hook := settings.webhooks.get(self._name)):
            self._checked, self.warning = settings, rules.unknown_name(hook, settings)

    def deliver(self, event: Event) -> bool:
        hook = self._host.settings.webhooks.get(self._name)
        if hook is None or not rules.fires(hook, event, self._fired):
            return False
        status = _post(hook, event)
        self._rejections = self._rejections + 1 if status in REJECTIONS else 0
        if 200 <= status < 300:
            rules.note_firing(hook, event, self._fired)
        elif self._rejections < MAX_REJECTIONS:
            raise Unreachable(f"the receiver answered {status}; check it, and the url and secret")
        else:
            log.error("webhook %s: gave up on event %d, which was rejected with %d", self._name, event["seq"], status)
        self._rejections = 0
        return True


def signed_headers(secret: str, identifier: str, body: bytes) -> dict[str, str]:
    """As the Standard Webhooks specification has them."""
    now = str(int(time.time()))
    digest = hmac.digest(secret.encode(), f"{identifier}.{now}.".encode() + body, "sha256")
    signature = f"v1,{base64.b64encode(digest).decode()}"
    return {"webhook-id": identifier, "webhook-timestamp": now, "webhook-signature": signature}


def _post(hook: WebhookSettings, event: Event) -> int:
    import httpx

    body, address = json.dumps(event).encode(), hook.address()
    headers = signed_headers(hook.secret.get_secret_value(), f"{event['journal']}-{event['seq']}", body)
    headers |= {"content-type": "application/json", "user-agent": "action-sensor"}
    try:
        with (
            httpx.Client(verify=hook.tls(), trust_env=address.hostname not in LOOPBACK) as client,
            client.stream("POST", address.geturl(), content=body, headers=headers, timeout=TIMEOUT_SECONDS) as answer,
        ):
            return answer.status_code  # its body is never read, so its size does not matter
    except (httpx.ConnectError, OSError) as error:
        raise Unreachable(f"cannot connect ({error}); check the receiver, and the url") from None
    except httpx.HTTPError as error:
        raise Unreachable(f"got no answer ({type(error).__name__}); check the receiver") from None
