"""Accepts a camera's certificate if an authority signed it for that host, or if the camera showed it before."""

import hashlib
import logging
import socket
import ssl
from functools import cache
from pathlib import Path
from urllib.parse import quote

from sensor.core.files import replacing

log = logging.getLogger(__name__)

FOLDER = "certificates"
LEGACY_SERVER_CONNECT = 0x4  # `ssl` names it from Python 3.12 on


class CertificateRefused(OSError):
    """The certificate cannot be accepted. The text is for the user."""


class Pins:
    """Keeps a file with the certificate's SHA-256 for each host and port. Deleting it forgets the certificate."""

    def __init__(self, data_dir: Path | None, remember: bool = True) -> None:
        """Without `remember`, the data folder is only read."""
        self._folder = data_dir / FOLDER if data_dir else None
        self._remember = remember
        self._unsaved: dict[str, str] = {}
        self._unsigned: set[str] = set()

    def connect(self, host: str, port: int, timeout: float) -> tuple[ssl.SSLSocket, bool]:
        """Returns a checked connection on which nothing was sent yet, and whether an authority vouches for it."""
        name = f"{quote(host.lower(), safe='')}-{port}"
        pinned = self._read(name)
        if name in self._unsigned:  # saves a handshake that would fail, for each part of HLS
            connection = _handshake(_lenient(), host, port, timeout)
            if _fingerprint(connection) == pinned:
                return connection, False
            connection.close()
            self._unsigned.discard(name)
        try:
            connection, signed = _handshake(_strict(authorities_file()), host, port, timeout), True
        except (ssl.SSLError, ConnectionResetError):  # old cameras hang up on ciphers that they do not know
            connection, signed = _handshake(_lenient(), host, port, timeout), False
        shown = _fingerprint(connection)
        if shown != pinned:
            if pinned is not None and not signed:
                connection.close()
                raise CertificateRefused(
                    f"its certificate has changed, to SHA-256 {shown}, so nothing was sent to it; "
                    f"if you reset or replaced the camera, delete {FOLDER}/{name} in the data folder"
                )
            self._write(name, shown)  # a signed one too, or anyone could follow it with a self-signed one
        if not signed:
            self._unsigned.add(name)
        return connection, signed

    def _read(self, name: str) -> str | None:
        try:
            if self._folder:
                return (self._folder / name).read_text("utf-8-sig", errors="replace").strip().upper()
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            raise CertificateRefused(
                f"cannot read {FOLDER}/{name} in the data folder ({error.strerror}); check its owner"
            ) from None
        return self._unsaved.get(name)

    def _write(self, name: str, fingerprint: str) -> None:
        self._unsaved[name] = fingerprint
        if self._folder is None or not self._remember:
            return
        try:
            with replacing(self._folder / name) as draft:
                draft.write_text(f"{fingerprint}\n")
        except OSError as error:
            log.warning(
                "cannot write %s (%s), so a restart forgets that certificate", self._folder / name, error.strerror
            )
        else:
            self._unsaved.pop(name, None)


def authorities_file() -> str:
    """Returns the file of trusted authorities: SSL_CERT_FILE, or the system's list, or else Mozilla's."""
    import certifi  # it would cost each plain camera memory

    return ssl.get_default_verify_paths().cafile or certifi.where()


def _fingerprint(connection: ssl.SSLSocket) -> str:
    return hashlib.sha256(connection.getpeercert(binary_form=True) or b"").digest().hex(":").upper()


def _handshake(context: ssl.SSLContext, host: str, port: int, timeout: float) -> ssl.SSLSocket:
    try:
        with socket.create_connection((host, port), timeout) as plain:
            return context.wrap_socket(plain, server_hostname=host)
    except (UnicodeError, OverflowError):  # how Python refuses "camera..local", or a port past 65535
        raise socket.gaierror(socket.EAI_NONAME, "the host or port is not valid") from None


@cache
def _strict(authorities: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(authorities)
    return context


@cache
def _lenient() -> ssl.SSLContext:
    """Cameras' certificates are often expired or name another host, and their TLS is as old as their firmware."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    context.options |= LEGACY_SERVER_CONNECT
    context.set_ciphers("DEFAULT:!aNULL:@SECLEVEL=0")
    return context
