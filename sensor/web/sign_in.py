"""Checks the token. A program sends it in a header; a browser sends it once in a form, and then has a cookie."""

import base64
import hashlib
import hmac
import re
import secrets
import time
from functools import partial
from pathlib import Path
from urllib.parse import parse_qs

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from sensor.core.errors import SensorError
from sensor.web.ended_sessions import EndedSessions, expiry_of

SESSION_SECONDS = 30 * 86400
HERE = ""  # a cookie with no path stays under the path at which a proxy serves the console

_PAGE = Path(__file__).with_name("sign_in.html").read_text(encoding="utf-8")
# The page carries its own style, since nothing else is served without the token.
_STYLE_HASH = base64.b64encode(hashlib.sha256(re.split("</?style>", _PAGE)[1].encode()).digest()).decode()
_POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; form-action 'self'; frame-ancestors 'self'"


class SignIn:
    def __init__(self, token: str, data_folder: Path) -> None:
        self._token, self._ended = token, EndedSessions(data_folder)
        # Cookies ignore the port, so two sensors on one machine need two names.
        self._cookie = f"sensor-{self._signed('name')[:4]}"
        # The session's cookie is Lax, so that a link in a mail or a chat opens the page. This one is Strict: it shows
        # that a request began here, which over plain HTTP no header does.
        self._from_here = f"{self._cookie}-here"

    def admits(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return _same(given.strip(), self._token)
        referrer = request.headers.get("referer", "").partition("://")[2]
        began_here = self._from_here in request.cookies or referrer.startswith(f"{request.headers.get('host')}/")
        return self.has_session(request) and (began_here or request.scope["path"] == "/")

    def has_session(self, request: Request) -> bool:
        return self._session_of(request) is not None

    async def submit(self, request: Request) -> Response:
        given = parse_qs((await request.body()).decode(errors="replace")).get("token", [""])[0]
        if not _same(given.strip(), self._token):
            return form(refused=True)
        session, response = f"{int(time.time()) + SESSION_SECONDS}-{secrets.token_hex(12)}", RedirectResponse("./", 303)
        # The browser knows whether a proxy in front speaks TLS.
        secure = request.headers.get("origin", request.url.scheme).startswith("https")
        set_cookie = partial(response.set_cookie, max_age=SESSION_SECONDS, path=HERE, secure=secure, httponly=True)
        set_cookie(self._cookie, f"{session}.{self._signed(session)}", samesite="lax")
        set_cookie(self._from_here, "1", samesite="strict")
        return response

    def sign_out(self, request: Request) -> Response:
        """Ends the request's session on the server, so that a copy of its cookie is worthless too."""
        response = JSONResponse({"signed_in": False})
        try:
            if session := self._session_of(request):
                self._ended.add(session)
        except SensorError as error:
            response = JSONResponse({"error": str(error)}, 503)
        for name in (self._cookie, self._from_here):
            response.delete_cookie(name, path=HERE, httponly=True)
        return response

    def _session_of(self, request: Request) -> str | None:
        """Returns the name of the session in the request's cookie, unless that is forged, expired or signed out."""
        session, _, signature = request.cookies.get(self._cookie, "").partition(".")
        is_valid = _same(signature, self._signed(session)) and expiry_of(session) > time.time()
        return session if is_valid and session not in self._ended else None

    def _signed(self, text: str) -> str:
        return hmac.new(self._token.encode(), text.encode(), "sha256").hexdigest()


def form(refused: bool = False) -> Response:
    page = _PAGE.replace('role="alert" hidden', 'role="alert"') if refused else _PAGE
    return HTMLResponse(page, 401, {"Content-Security-Policy": _POLICY, "WWW-Authenticate": "Bearer"})


def _same(given: str, right: str) -> bool:
    return hmac.compare_digest(given.encode(), right.encode())
