"""Makes calls to one ONVIF device. They go to the host that the user gave, whatever address the device reports."""

import base64
import hashlib
import http.client
import secrets
import socket
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

import httpx

from sensor.capture.pins import CertificateRefused, Pins
from sensor.config.address import Address
from sensor.core.errors import InputError
from sensor.onvif import xml

DEVICE, MEDIA = "http://www.onvif.org/ver10/device/wsdl", "http://www.onvif.org/ver10/media/wsdl"
MEDIA2 = "http://www.onvif.org/ver20/media/wsdl"
TIMEOUT_SECONDS = 5.0
MAX_ANSWER_BYTES = 2_000_000
OTHER_PORTS = "check that ONVIF is turned on, and add its port, often :80, :2020, :8000, :8080 or :8899"
_REFUSALS = "notauthorized", "authentication", "invalidsecurity", "securitytoken"  # in a fault about the login
_WSS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401"


class OnvifFault(InputError):
    """The device does not do what this call asks, but it may answer others."""


class _LoginRefused(InputError):
    pass


class Device:
    def __init__(self, address: Address, pins: Pins) -> None:
        self.address = address
        self.clock_error = timedelta()
        self._client = httpx.Client(transport=_OneHost(address, pins), trust_env=False)
        self._takes_token = True

    def read_clock(self) -> None:
        """Measures the camera's clock. A login holds the time, and a camera refuses one that it finds stale."""
        response = self._post(self.address, DEVICE, "GetSystemDateAndTime", "", with_login=False)
        answer, now = xml.parsed(response.content), datetime.now(UTC)
        with suppress(ValueError, OverflowError):  # some want a login even for the time, but date their refusal
            self.clock_error = parsedate_to_datetime(response.headers.get("Date", "")).astimezone(UTC) - now
        parts = ("Date/Year", "Date/Month", "Date/Day", "Time/Hour", "Time/Minute", "Time/Second")
        with suppress(ValueError, OverflowError):
            year, month, day, hour, minute, second = (int(xml.text(answer, f"UTCDateTime/{part}")) for part in parts)
            self.clock_error = datetime(year, month, day, hour, minute, second, tzinfo=UTC) - now

    def call(self, service: Address, namespace: str, action: str, arguments: str = "") -> Element:
        """Logs in with a token and with HTTP digest at once. Some that are set to digest alone refuse any token."""
        try:
            return self._call(service, namespace, action, arguments)
        except _LoginRefused:
            if not (self._takes_token and self.address.username):
                raise
        self._takes_token = False
        return self._call(service, namespace, action, arguments)

    def _call(self, service: Address, namespace: str, action: str, arguments: str) -> Element:
        response = self._post(service, namespace, action, arguments, with_login=bool(self.address.username))
        answer = xml.parsed(response.content)
        if found := xml.every(answer, f"{action}Response"):
            return found[0]
        fault = "".join(word for each in xml.every(answer, "Fault") for word in "".join(each.itertext()).split())
        if response.status_code in (401, 403) or any(w in fault.lower() for w in _REFUSALS):
            raise _LoginRefused("wrong user name or password; check them, and whether the camera has users for ONVIF")
        if fault:  # its own words are left out, since they may quote the request
            raise OnvifFault(f"the camera refuses ONVIF's {action}; give its rtsp:// address instead")
        raise OnvifFault(f"what answers at {service.shown} does not speak ONVIF; {OTHER_PORTS}")

    def _post(self, service: Address, namespace: str, action: str, arguments: str, with_login: bool) -> httpx.Response:
        body = f'<{action} xmlns="{namespace}">{arguments}</{action}>'
        kind = f'application/soap+xml; charset=utf-8; action="{namespace}/{action}"'
        try:
            return self._client.post(
                service.location,
                content=xml.envelope(self._token() if with_login and self._takes_token else "", body),
                headers={"Content-Type": kind, "Accept-Encoding": "identity"},
                auth=httpx.DigestAuth(self.address.username, self.address.passwords[0]) if with_login else httpx.Auth(),
            )
        except CertificateRefused as error:
            raise InputError(str(error)) from None
        except (socket.gaierror, UnicodeError, httpx.InvalidURL):
            raise InputError("there is no host of that name; check it, or give the camera's IP address") from None
        except ConnectionRefusedError:
            raise InputError(f"nothing listens at {service.shown}; {OTHER_PORTS}") from None
        except TimeoutError:
            raise InputError(f"{service.shown} does not answer; check the address and the network") from None
        except (http.client.HTTPException, httpx.HTTPError, KeyError, NotImplementedError):  # or a broken challenge
            raise InputError(f"what answers at {service.shown} does not speak ONVIF; {OTHER_PORTS}") from None
        except OSError as error:
            raise InputError(f"cannot reach {service.shown} ({error.strerror}); check the address") from None

    def _token(self) -> str:
        """Returns WS-Security's UsernameToken, which has a digest in place of the password."""
        nonce, created = secrets.token_bytes(16), f"{datetime.now(UTC) + self.clock_error:%Y-%m-%dT%H:%M:%SZ}"
        digest = hashlib.sha1(nonce + created.encode() + self.address.passwords[0].encode()).digest()
        return (
            f'<Security xmlns="{_WSS}-wss-wssecurity-secext-1.0.xsd"><UsernameToken>'
            f"<Username>{escape(self.address.username)}</Username>"
            f'<Password Type="{_WSS}-wss-username-token-profile-1.0#PasswordDigest">'
            f"{base64.b64encode(digest).decode()}</Password>"
            f'<Nonce EncodingType="{_WSS}-wss-soap-message-security-1.0#Base64Binary">'
            f"{base64.b64encode(nonce).decode()}</Nonce>"
            f'<Created xmlns="{_WSS}-wss-wssecurity-utility-1.0.xsd">{created}</Created></UsernameToken></Security>'
        )


class _OneHost(httpx.BaseTransport):
    """Sends every request to one host. httpx's transport cannot pin a certificate or limit an answer's size."""

    def __init__(self, address: Address, pins: Pins) -> None:
        self._address, self._pins = address, pins

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        host, is_tls = self._address.host, self._address.scheme == "https"
        port = request.url.port or (443 if is_tls else 80)
        with closing(http.client.HTTPConnection(host, port, TIMEOUT_SECONDS)) as connection:
            if is_tls:
                connection.sock = self._pins.connect(host, port, TIMEOUT_SECONDS)[0]
            headers = {name.decode(): value for name, value in request.headers.raw}
            connection.request(request.method, request.url.raw_path.decode(), request.read(), headers)
            answer = connection.getresponse()
            kept = [
                (name, value) for name, value in answer.getheaders() if name.lower() in ("date", "www-authenticate")
            ]
            content = answer.read(MAX_ANSWER_BYTES)
        return httpx.Response(answer.status, headers=[(n, v) for n, v in kept if v.isascii()], content=content)
