"""Decides who may reach a ZeroMQ socket of the sensor."""

import ipaddress
from dataclasses import dataclass
from pathlib import Path

from sensor.core.errors import InputError


@dataclass(frozen=True)
class Access:
    key_file: Path | None = None
    client_keys: tuple[str, ...] = ()
    allow_unencrypted: bool = False

    def check(self, endpoint: str) -> None:
        if not (is_local(endpoint) or self.key_file or self.allow_unencrypted):
            raise InputError(
                f"{endpoint} can be reached from other machines; run 'action-sensor keygen' and set zeromq.key_file "
                "and zeromq.client_keys, or set zeromq.allow_unencrypted = true"
            )


def is_local(endpoint: str) -> bool:
    if endpoint.startswith("ipc://"):
        return True
    host = endpoint.removeprefix("tcp://").rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
