"""Makes and reads CURVE keys, in ZeroMQ's own certificate files."""

import os
from collections.abc import Iterable
from pathlib import Path

import zmq.auth

from sensor.core.errors import InputError


def create_key_pair(folder: Path, name: str) -> tuple[Path, str]:
    """Writes a new key pair, and returns the secret file and the public key."""
    secret = folder / f"{name}.key_secret"
    if secret.exists() or secret.with_suffix(".key").exists():
        raise InputError(f"a key called '{name}' already exists in {folder}; choose another name, or delete it first")
    umask = os.umask(0o077)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        zmq.auth.create_certificates(folder, name)
    finally:
        os.umask(umask)
    return secret, read_key_pair(secret)[0].decode()


def read_key_pair(path: Path) -> tuple[bytes, bytes]:
    try:
        public, secret = zmq.auth.load_certificate(path)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the key {path} ({error}); make one with 'action-sensor keygen'") from None
    if secret is None or len(secret) != 40 or len(public) != 40:
        raise InputError(f"{path} holds no secret key; give the file that ends in .key_secret")
    return public, secret


class ListedClients:
    def __init__(self, public_keys: Iterable[str]) -> None:
        self._keys = {key.encode() for key in public_keys}

    def callback(self, domain: str, key: bytes) -> bool:
        return key in self._keys
