"""Checks every request's origin, size and token before it reaches a route."""

import re

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sensor.config.settings import Settings
from sensor.outputs.links import PICTURE_PATH
from sensor.web import sign_in
from sensor.web.token import is_loopback

MAX_BODY_BYTES = 2_000_000
MAX_SIGN_IN_BYTES = 4000
SIGN_IN_PATHS = ("/", "/session")  # the form posts to its own address, which keeps a link's #alert=ID
READING = ("GET", "HEAD")  # all that the read-only token allows, so no route has to check for itself
READ_ONLY = "this sign-in is read-only; sign in with the console's own token to change anything"
VERDICTS = ("/healthz", "/readyz")  # without the token, they answer with no details

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'self'; "
        "require-trusted-types-for 'script'"
    ),
    # Browsers send no Origin for a picture or a video. This keeps another site from showing them.
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def refusal(status: int, reason: str) -> Response:
    return JSONResponse({"error": reason}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


class Gate:
    def __init__(self, app: ASGIApp, token: str | None, settings: Settings) -> None:
        """Without a token, only loopback's names and that in `settings.http` may be used to reach the server."""
        self._app = app
        read_only = secret.get_secret_value() if (secret := settings.console.read_only_token) else None
        self._sign_in = sign_in.SignIn(token, read_only, settings.data_folder()) if token else None
        self._names = {"localhost", settings.http.rpartition(":")[0].lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = await self._answer(Request(scope, receive))
        await (answer or self._app)(scope, receive, send_with_headers)

    async def _answer(self, request: Request) -> Response | None:
        """Returns a refusal or an answer about signing in, or None to let the request through."""
        headers, path = request.headers, request.scope["path"]
        if request.method in READING and PICTURE_PATH.fullmatch(path):
            return None  # the path is its own proof, which its route checks
        if self._sign_in is None and not self._is_own_name(headers.get("host", "")):
            return refusal(403, "open the console as localhost, or set console.token to use another name")
        if _comes_from_another_site(request):
            return refusal(403, "another website may not use this sensor")
        if "transfer-encoding" in headers:
            return refusal(411, "send the body with a Content-Length")
        limit = MAX_SIGN_IN_BYTES if path in SIGN_IN_PATHS else MAX_BODY_BYTES
        if int(headers.get("content-length", 0)) > limit:
            return refusal(413, f"the limit for this request is {limit:,} bytes")
        if self._sign_in is not None and request.method == "POST" and path in SIGN_IN_PATHS:
            return await self._sign_in.submit(request)
        if (request.method, path) == ("GET", "/session"):
            session = self._sign_in and self._sign_in.session_of(request)
            return JSONResponse({"signed_in": bool(session), "read_only": self._role_of(request) == "read-only"})
        if self._sign_in is not None and (request.method, path) == ("DELETE", "/session"):
            return self._sign_in.sign_out(request)
        # A live stream asks again and again, since it must end with its session.
        request.state.is_admitted = lambda: self._role_of(request) is not None
        request.state.admitted = (role := self._role_of(request)) is not None
        if role == "read-only" and request.method not in READING:
            return refusal(403, READ_ONLY)
        if request.state.admitted or path in VERDICTS:
            return None
        return sign_in.form() if path == "/" else refusal(401, "send the token, as 'Authorization: Bearer TOKEN'")

    def _role_of(self, request: Request) -> sign_in.Role | None:
        return self._sign_in.role_of(request) if self._sign_in else "full"

    def _is_own_name(self, host: str) -> bool:
        """A website can point its own name at 127.0.0.1, and the browser then lets it read the answers."""
        name = re.sub(r":\d+$", "", host).strip("[]").lower()
        return name in self._names or is_loopback(name)


def _comes_from_another_site(request: Request) -> bool:
    headers = request.headers
    if "origin" in headers and headers["origin"].partition("://")[2].lower() != headers.get("host", "").lower():
        return True
    follows_link = (request.method, request.scope["path"], headers.get("sec-fetch-dest")) == ("GET", "/", "document")
    return headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not follows_link
