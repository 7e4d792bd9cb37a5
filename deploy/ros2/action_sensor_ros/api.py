"""The daemon's HTTP API, for health and phrases."""

import json
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

HEALTH_SECONDS, PHRASES_SECONDS = 2.0, 120.0  # new phrases may have to wait for the text model


class Refused(Exception):
    """Its text is for the user."""


class Unreachable(Refused):
    """A later try may succeed."""


class Api:
    def __init__(self, url: str, token_file: str = "") -> None:
        self._url, self._token_file = urlsplit(url), token_file
        if self._url.scheme not in ("http", "https") or not self._url.hostname or "@" in self._url.netloc:
            raise ValueError("write the parameter http as http://HOST:PORT")

    def health(self) -> dict:
        health = self._ask("GET", "/healthz", None, HEALTH_SECONDS)
        if "cameras" not in health:
            raise Refused("the sensor asks for its token; set token_file to a copy of its console.token")
        return health

    def set_phrases(self, camera: str, phrases: list[str]) -> None:
        """Returns once they are in use. With none, the camera goes back to those of the daemon's settings."""
        method, body = ("PUT", {"phrases": phrases}) if phrases else ("DELETE", {})
        self._ask(method, f"/api/phrases?{urlencode({'camera': camera})}", body, PHRASES_SECONDS)

    def _ask(self, method: str, path: str, body: dict | None, seconds: float) -> dict:
        # Unlike urllib, this follows no redirect and uses no proxy, which would both get the token.
        connection = (HTTPSConnection if self._url.scheme == "https" else HTTPConnection)(
            self._url.netloc, timeout=seconds
        )
        headers = {"Content-Type": "application/json", **self._proof()}
        try:
            connection.request(
                method, self._url.path.rstrip("/") + path, None if body is None else json.dumps(body), headers
            )
            response = connection.getresponse()
            answer = json.load(response)
        except (OSError, HTTPException, ValueError) as error:
            raise Unreachable(f"no sensor answers at {self._url.netloc} ({error}); is it running?") from None
        finally:
            connection.close()
        if not isinstance(answer, dict):
            raise Unreachable(f"what answers at {self._url.netloc} is no sensor; check the parameter http")
        if "error" in answer:
            raise (Unreachable if response.status >= 500 else Refused)(answer["error"])
        return answer

    def _proof(self) -> dict[str, str]:
        """Read each time, since the daemon writes its token when it first starts."""
        if not self._token_file:
            return {}
        try:
            token = Path(self._token_file).read_text(encoding="ascii", errors="ignore")
        except OSError as error:
            raise Unreachable(f"cannot read {self._token_file}: {error.strerror}") from None
        return {"Authorization": f"Bearer {''.join(token.split())}"}
