"""Puts one question with pictures to the assistant's server, by OpenAI's chat protocol."""

import asyncio
import base64
import os
import re
import ssl
from collections.abc import Sequence
from typing import Any

import msgspec

from sensor.config.assistant import AssistantSettings
from sensor.core.errors import SensorError

MAX_REPLY_BYTES = 256 * 1024
SECRET_LENGTH = 6  # a shorter key is a placeholder, and hiding it would garble ordinary words
REMEDIES = {
    400: "check that the model exists, and takes that many pictures",
    401: "check api_key",
    403: "check api_key",
    404: "check the model, and that the url ends as the server's API does, usually in /v1",
    413: "lower pictures",
    429: "it limits how often it may be asked",
}


class NoAnswer(SensorError):
    """Says why the assistant gave no usable answer. It quotes neither the address nor the server."""


class _Part(msgspec.Struct):
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None


class _Choice(msgspec.Struct):
    message: _Message


class _Completion(msgspec.Struct):
    choices: list[_Choice]


def too_slow(settings: AssistantSettings) -> str:
    return f"no answer in {settings.timeout_seconds:g} s; check the server, lower pictures, or raise timeout_seconds"


async def reply_to(settings: AssistantSettings, prompt: str, jpegs: Sequence[bytes], max_tokens: int) -> str:
    """Returns the model's words as one printable line. It raises NoAnswer, at the latest after `timeout_seconds`."""
    addresses = (f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" for jpeg in jpegs)
    content = [
        *({"type": "image_url", "image_url": {"url": url}} for url in addresses),
        {"type": "text", "text": prompt},
    ]
    request = {"model": settings.model, "messages": [{"role": "user", "content": content}]}
    try:
        # The client's own timeouts start anew with each byte, so a server that drips would never meet them.
        async with asyncio.timeout(settings.timeout_seconds):
            body = await _post(settings, request | {"max_tokens": max_tokens, "temperature": 0, "stream": False})
    except TimeoutError:
        raise NoAnswer(too_slow(settings)) from None
    text, key = _plain(_words_in(body)), settings.api_key.get_secret_value() if settings.api_key else ""
    if not text:
        raise NoAnswer("its reply is empty; choose a model that answers without reasoning first")
    return text.replace(key, "***") if len(key) >= SECRET_LENGTH else text


async def _post(settings: AssistantSettings, request: dict[str, Any]) -> bytes:
    import httpx

    headers = {"user-agent": "action-sensor", "accept-encoding": "identity"}
    if settings.api_key:
        headers["authorization"] = f"Bearer {settings.api_key.get_secret_value()}"
    body = b""
    try:
        tls = settings.address().scheme == "https" and settings.tls()  # loading the authorities takes a while
        async with (
            httpx.AsyncClient(verify=tls, trust_env=False, follow_redirects=False, timeout=None) as client,
            client.stream("POST", settings.endpoint(), json=request, headers=headers) as response,
        ):
            if not response.is_success:
                remedy = "redirects are not followed, so correct the url" if response.is_redirect else "see its log"
                raise NoAnswer(
                    f"the server answered {response.status_code}; {REMEDIES.get(response.status_code, remedy)}"
                )
            async for chunk in response.aiter_raw():  # not decompressed, so that the limit holds
                if len(body := body + chunk) > MAX_REPLY_BYTES:
                    raise NoAnswer(f"its reply is over {MAX_REPLY_BYTES // 1024} kB; check the url")
    except (httpx.ConnectError, httpx.InvalidURL, OSError) as error:
        raise NoAnswer(f"cannot connect{_cause_of(error)}; check the server, and the url") from None
    except httpx.HTTPError as error:
        raise NoAnswer(f"its reply broke off ({type(error).__name__}); check the server") from None
    return body


def _cause_of(error: BaseException | None) -> str:
    """Returns the system's reason in brackets. The libraries' own messages may quote the address."""
    while error:
        if isinstance(error, ssl.SSLError):
            return " (its certificate is not trusted)" if isinstance(error, ssl.SSLCertVerificationError) else " (TLS)"
        if isinstance(error, OSError) and error.errno:
            return f" ({os.strerror(error.errno) if error.errno > 0 else 'its host name is not known'})"
        error = error.__cause__ or error.__context__
    return ""


def _words_in(body: bytes) -> str:
    try:
        content = msgspec.json.decode(body, type=_Completion).choices[0].message.content or ""
    except (ValueError, IndexError, RecursionError):
        raise NoAnswer("its reply is no chat completion; check the url, which usually ends in /v1") from None
    text = content if isinstance(content, str) else " ".join(part.text for part in content)
    return text.rpartition("</think>")[2].partition("<think>")[0]  # some models put their reasoning first


def _plain(text: str) -> str:
    """Returns one line without control characters, such as a terminal's escapes or those that turn text round."""
    return re.sub(" +", " ", "".join(filter(str.isprintable, re.sub(r"\s", " ", text)))).strip()
