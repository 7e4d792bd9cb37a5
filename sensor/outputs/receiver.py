"""One request to a webhook's receiver, by the rules of Standard Webhooks."""

import base64
import hmac
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple

from sensor.config.alerts import WebhookSettings
from sensor.core.events import EventMap
from sensor.outputs.follower import Unreachable

CONNECT_SECONDS = 10.0
MAX_RETRY_AFTER_SECONDS = 3600.0  # so that one wrong header cannot stop deliveries for days
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Answer(NamedTuple):
    status: int | None  # None if the request went out and nothing came back
    problem: str | None = None
    retry_after: float = 0.0


class _Connected(Exception):
    """Ends a request before its first byte."""


def post(hook: WebhookSettings, identifier: str, content: EventMap) -> Answer:
    """Raises Unreachable if the request did not go out."""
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
        answer = _request(hook, extensions={"trace": stop_short})
    except _Connected:
        return "it accepts connections; nothing was sent, so the path and the secret are untried"
    raise Unreachable(f"{answer.problem}, and any proxy")


def signed_headers(key: bytes, identifier: str, body: bytes) -> dict[str, str]:
    now = str(int(time.time()))
    digest = hmac.digest(key, f"{identifier}.{now}.".encode() + body, "sha256")
    signature = f"v1,{base64.b64encode(digest).decode()}"
    return {"webhook-id": identifier, "webhook-timestamp": now, "webhook-signature": signature}


def retry_after(headers: Mapping[str, str]) -> float:
    """In seconds. A date counts from the receiver's own, since the two clocks may disagree."""
    text, seconds = headers.get("retry-after", ""), 0.0
    with suppress(ValueError, OverflowError):
        if until := parsedate_tz(text):
            sent = parsedate_tz(headers.get("date", ""))
            seconds = mktime_tz(until) - (mktime_tz(sent) if sent else time.time())
        else:
            seconds = float(text)
    return min(seconds, MAX_RETRY_AFTER_SECONDS) if seconds > 0 else 0.0


def _request(hook: WebhookSettings, **parts: Any) -> Answer:
    import httpx

    address, timeout = hook.address(), httpx.Timeout(hook.timeout_seconds, connect=CONNECT_SECONDS)
    try:
        with (
            httpx.Client(verify=hook.tls(), trust_env=address.hostname not in LOOPBACK, timeout=timeout) as client,
            client.stream("POST", address.geturl(), **parts) as answer,  # its body is never read, whatever its size
        ):
            if answer.is_success:
                return Answer(answer.status_code)
            problem = f"the receiver answered {answer.status_code}; check it, and the url and secret"
            return Answer(answer.status_code, problem, retry_after(answer.headers))
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, OSError) as error:
        raise Unreachable(f"cannot connect ({error}); check the receiver, and the url") from None
    except httpx.TimeoutException:
        return Answer(
            None, f"got no answer in {hook.timeout_seconds:g} s; check the receiver, or raise timeout_seconds"
        )
    except httpx.HTTPError as error:
        return Answer(None, f"got no answer ({type(error).__name__}); check the receiver")
