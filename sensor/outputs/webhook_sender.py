"""Sends one signed request to a webhook's receiver, as the Standard Webhooks specification describes."""

import base64
import hmac
import json
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from typing import Any

from sensor.config.alerts import WebhookSettings
from sensor.core.events import EventMap
from sensor.outputs.follower import Unreachable
from sensor.outputs.retry_queue import Failure

CONNECT_SECONDS = 10.0
MAX_RETRY_AFTER_SECONDS = 3600.0  # so that one wrong header cannot stop deliveries for days
LOOPBACK = ("localhost", "127.0.0.1", "::1")
MAYBE_ABOUT_THE_EVENT = 400, 409, 413, 422, 500  # any other status counts as an outage
GONE = "the receiver answered 410, so it is no longer called; correct the url and reload, or remove the webhook"


class _Connected(Exception):
    """Ends a request before its first byte."""


def post(hook: WebhookSettings, identifier: str, content: EventMap) -> Failure | None:
    """Posts the content once, and returns None if the receiver took it."""
    body = json.dumps(content).encode()
    headers = {"content-type": "application/json", "user-agent": "action-sensor"}
    headers |= {name: value.get_secret_value() for name, value in hook.headers.items()}
    headers |= signed_headers(hook.key(), identifier, body)
    return _request(hook, content=body, headers=headers)


def probe(hook: WebhookSettings) -> str:
    """Connects as `post` does, and sends nothing: some receivers take any request for an alert, even HEAD."""

    def stop_short(step: str, details: dict[str, Any]) -> None:
        if step.endswith("send_request_headers.started") and details["request"].method != b"CONNECT":
            raise _Connected

    try:
        failure = _request(hook, extensions={"trace": stop_short})
    except _Connected:
        return "it accepts connections; nothing was sent, so the path and the secret are untried"
    assert failure is not None  # no request went out, so none was taken
    raise Unreachable(failure.problem if failure.is_outage else f"{failure.problem}, and any proxy")


def signed_headers(key: bytes, identifier: str, body: bytes) -> dict[str, str]:
    now = str(int(time.time()))
    digest = hmac.digest(key, f"{identifier}.{now}.".encode() + body, "sha256")
    signature = f"v1,{base64.b64encode(digest).decode()}"
    return {"webhook-id": identifier, "webhook-timestamp": now, "webhook-signature": signature}


def retry_after(headers: Mapping[str, str]) -> float:
    """Returns Retry-After in seconds. A date counts from the receiver's own Date, since the clocks may disagree."""
    text, seconds = headers.get("retry-after", ""), 0.0
    with suppress(ValueError, OverflowError):
        if until := parsedate_tz(text):
            sent = parsedate_tz(headers.get("date", ""))
            seconds = mktime_tz(until) - (mktime_tz(sent) if sent else time.time())
        else:
            seconds = float(text)
    return min(seconds, MAX_RETRY_AFTER_SECONDS) if seconds > 0 else 0.0


def _request(hook: WebhookSettings, **parts: Any) -> Failure | None:
    import httpx

    address, timeout = hook.address(), httpx.Timeout(hook.timeout_seconds, connect=CONNECT_SECONDS)
    try:
        with (
            httpx.Client(verify=hook.tls(), trust_env=address.hostname not in LOOPBACK, timeout=timeout) as client,
            client.stream("POST", address.geturl(), **parts) as answer,  # its body is never read, whatever its size
        ):
            return None if answer.is_success else _refusal(answer.status_code, retry_after(answer.headers))
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, OSError) as error:
        return Failure(f"cannot connect ({error}); check the receiver, and the url", is_outage=True)
    except httpx.TimeoutException:
        return Failure(f"got no answer in {hook.timeout_seconds:g} s; check the receiver, or raise timeout_seconds")
    except httpx.HTTPError as error:
        return Failure(f"got no answer ({type(error).__name__}); check the receiver")


def _refusal(status: int, wait_seconds: float) -> Failure:
    if status == HTTPStatus.GONE:
        return Failure(GONE, status, is_outage=True, wait_seconds=math.inf)
    more = f", and asked to wait {wait_seconds:.0f} s" if wait_seconds else "; check it, and the url and secret"
    return Failure(f"the receiver answered {status}{more}", status, status not in MAYBE_ABOUT_THE_EVENT, wait_seconds)
