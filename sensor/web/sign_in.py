"""Checks the tokens. A program sends one in a header; a browser sends it once in a form, and then has a cookie."""

import base64
import hashlib
import hmac
import re
import secrets
import time
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple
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


Role = Literal["full", "read-only"]


class Session(NamedTuple):
    name: str
    role: Role


class SignIn:
    def __init__(self, token: str, read_only_token: str | None, data_folder: Path) -> None:
        self._ended = EndedSessions(data_folder)
        # The read-only one comes first, so that a token which is both allows the less.
        self._tokens: dict[Role, str] = {"read-only": read_only_token} if read_only_token else {}
        self._tokens["full"] = token
        # Cookies ignore the port, so two sensors on one machine need two names.
        self._cookie = f"sensor-{self._signed('name', 'full')[:4]}"
        # The session's cookie is Lax, so that a link in a mail or a chat opens the page. This one is Strict: it shows
        # that a request began here, which over plain HTTP no header does.
        self._from_here = f"{self._cookie}-here"

    def role_of(self, request: Request) -> Role | None:
        """Returns what a request may do, or None if it is not admitted."""
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._role_for(given)
        referrer = request.headers.get("referer", "").partition("://")[2]
        began_here = self._from_here in request.cookies or referrer.startswith(f"{request.headers.get('host')}/")
        session = self.session_of(request)
        return session.role if session and (began_here or request.scope["path"] == "/") else None

    def session_of(self, request: Request) -> Session | None:
        """Returns the session in the request's cookie, unless that is forged, expired or signed out."""
        name, _, signature = request.cookies.get(self._cookie, "").partition(".")
        role = next((role for role in self._tokens if _same(signature, self._signed(name, role))), None)
        return Session(name, role) if role and expiry_of(name) > time.time() and name not in self._ended else None

    async def submit(self, request: Request) -> Response:
        given = parse_qs((await request.body()).decode(errors="replace")).get("token", [""])[0]
        if (role := self._role_for(given)) is None:
            return form(refused=True)
        session, response = f"{int(time.time()) + SESSION_SECONDS}-{secrets.token_hex(12)}", RedirectResponse("./", 303)
        # The browser knows whether a proxy in front speaks TLS.
        secure = request.headers.get("origin", request.url.scheme).startswith("https")
        set_cookie = partial(response.set_cookie, max_age=SESSION_SECONDS, path=HERE, secure=secure, httponly=True)
        set_cookie(self._cookie, f"{session}.{self._signed(session, role)}", samesite="lax")
        set_cookie(self._from_here, "1", samesite="strict")
        return response

    def sign_out(self, request: Request) -> Response:
        """Ends the request's session on the server, so that a copy of its cookie is worthless too."""
        response = JSONResponse({"signed_in": False})
        try:
            if session := self.session_of(request):
                self._ended.add(session.name)
        except SensorError as error:
            response = JSONResponse({"error": str(error)}, 503)
        for name in (self._cookie, self._from_here):
            response.delete_cookie(name, path=HERE, httponly=True)
        return response

    def _role_for(self, token: str) -> Role | None:
        return next((role for role, own in self._tokens.items() if _same(token.strip(), own)), None)

    def _signed(self, text: str, role: Role) -> str:
        """Every key holds the full token, so changing that signs everyone out."""
        key = self._tokens["full"] if role == "full" else f"{self._tokens['full']} {self._tokens[role]}"
        return hmac.new(key.encode(), text.encode(), "sha256").hexdigest()


def form(refused: bool = False) -> Response:
    page = _PAGE.replace('role="alert" hidden', 'role="alert"') if refused else _PAGE
    return HTMLResponse(page, 401, {"Content-Security-Policy": _POLICY, "WWW-Authenticate": "Bearer"})


def _same(given: str, right: str) -> bool:
    return hmac.compare_digest(given.encode(), right.encode())
