"""`discover`: lists the ONVIF cameras that answer."""

import json
import logging
from dataclasses import asdict
from typing import Annotated

from typer import Argument

from sensor.cli import options

log = logging.getLogger(__name__)


def discover(
    places: Annotated[
        list[str] | None, Argument(metavar="[IP[:PORT]...]", help="Ask only these. Default: the local network.")
    ] = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Look for ONVIF cameras on the local network."""
    from sensor.onvif import discovery

    found = discovery.discover(options.settings_from(config, discover_at=places or None).discover_at)
    for camera in found:
        print(json.dumps(asdict(camera)) if as_json else f"{camera.address:22}  {camera.name}  {camera.model}".rstrip())
    if found:
        log.info("to watch one, start 'action-sensor run' and give its address and login on the console's Cameras page")
    else:
        log.info("no camera answered; check that ONVIF is turned on, and that it is on this machine's network")
