"""`keygen`: makes a CURVE key pair."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sensor.cli import options
from sensor.config.cameras import is_camera_name
from sensor.core.errors import InputError


def keygen(
    names: Annotated[list[str] | None, Argument(metavar="[NAME...]", help="Default: sensor and client.")] = None,
    folder: Annotated[Path, Option("--dir", metavar="DIR", help="Where the files go.")] = Path(),
    as_json: options.Json = False,
) -> None:
    """Make key pairs, for a daemon and its clients to use across a network."""
    from sensor.core.keys import create_key_pair

    public_keys = {}
    for name in names or ("sensor", "client"):
        if not is_camera_name(name):
            raise InputError(f"'{name}' cannot name a key; use letters, digits and dashes")
        secret, public_keys[name] = create_key_pair(folder, name)
        record = {"name": name, "key_file": str(secret.absolute()), "public_key": public_keys[name]}
        print(json.dumps(record) if as_json else f"{name}: secret in {secret}, public key {public_keys[name]}")
    if not names and not as_json:
        print(
            "\nIn the daemon's settings:\n"
            f"  [zeromq]\n  key_file = {json.dumps(str(folder.absolute() / 'sensor.key_secret'), ensure_ascii=False)}\n"
            f'  client_keys = ["{public_keys["client"]}"]\n'
            "\nOn the client, with client.key_secret copied there:\n"
            f"  action-sensor listen tcp://HOST:5556 --key-file client.key_secret "
            f"--server-key='{public_keys['sensor']}'"
        )
