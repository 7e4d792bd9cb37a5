"""`listen`: prints a daemon's events."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sensor.cli import options
from sensor.cli.printing import print_event
from sensor.config.service import checked_endpoint, checked_public_key
from sensor.core.errors import InputError


def listen(
    endpoint: Annotated[str | None, Argument(help="Default: the settings' bind, tcp://127.0.0.1:5556.")] = None,
    since: Annotated[int | None, Option(metavar="SEQ", min=0, max=2**62, help="First replay what came after.")] = None,
    cameras: Annotated[list[str] | None, Option("--camera", metavar="NAME", help="Only this one; repeatable.")] = None,
    types: Annotated[list[str] | None, Option("--type", metavar="TYPE", help="Only this one; repeatable.")] = None,
    server_key: Annotated[str | None, Option(metavar="KEY", help="The daemon's public CURVE key.")] = None,
    key_file: Annotated[Path | None, Option(metavar="FILE", help="This client's .key_secret file.")] = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Print a daemon's events."""
    from sensor.client import TYPES, Client
    from sensor.core.keys import read_key_pair

    endpoint = endpoint or options.settings_from(config).bind.replace("*", "127.0.0.1").replace("0.0.0.0", "127.0.0.1")
    known = (*TYPES, "tracks")
    if unknown := set(types or ()) - set(known):
        raise InputError(f"there is no event type '{unknown.pop()}'; choose among: {', '.join(known)}")
    if (server_key is None) != (key_file is None):
        raise InputError("--server-key and --key-file go together; give both")
    try:
        checked_endpoint(endpoint)
        if server_key and key_file:
            checked_public_key(server_key)
            read_key_pair(key_file)
    except ValueError as error:
        raise InputError(f"cannot listen to {endpoint}: {error}") from None
    client = Client(endpoint, since=since, cameras=cameras, types=types, server_key=server_key, key_file=key_file)
    with suppress(KeyboardInterrupt), client:
        for event in client:
            print_event(event, as_json)
