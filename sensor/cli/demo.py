"""`demo`: the real daemon and a subscriber, on sample footage."""

import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import platformdirs
from typer import Exit, Option

from sensor.cli import options
from sensor.cli.printing import print_event
from sensor.config.loading import PREFIX
from sensor.config.settings import APP
from sensor.core.samples import CREDIT, demo_video

log = logging.getLogger(__name__)

VIDEO_FOLDER = platformdirs.user_cache_path(APP) / "demo"  # the models' folder may be a service's, and read-only
ACTIONS = "walking, standing on a roof, fighting, riding a bicycle"
SETTINGS = """\
[cameras.park]
zones.roof = [[0, 0.3], [0.47, 0.3], [0.47, 0.52], [0, 0.52]]

[rules.on-the-roof]
kinds = ["person"]
zones = ["roof"]
for_seconds = 2
"""
# On a service's machine these would send the sample's events to its broker and webhooks, or keep them from the client.
SERVICE_VARIABLES = tuple(
    PREFIX + name for name in ("CONFIG", "MQTT", "WEBHOOKS", "NOTIFY", "RULES", "CAMERAS", "SHARE", "ZEROMQ")
)
MODEL_SETTINGS = ("models_dir", "device", "precision", "threads")


def demo(
    actions: options.Actions = ACTIONS,
    detector: options.Detector = None,
    device: options.Device = None,
    loop: Annotated[bool | None, Option(help="Play until Ctrl-C. Default: in a terminal, without --json.")] = None,
    as_json: options.Json = False,
) -> None:
    """Watch a sample video as if it were a camera: people, their actions, an alert, and the console."""
    from sensor.client import Client

    for number in (signal.SIGTERM, signal.SIGHUP):  # so that the daemon is stopped too
        signal.signal(number, signal.default_int_handler)
    video = demo_video(VIDEO_FOLDER)
    if loop is None:
        loop = sys.stdout.isatty() and not as_json
    log.info("footage: %s", CREDIT)
    log.info("watching for: %s; and for a person who stays on the roof", actions)
    log.info("it plays until Ctrl-C" if loop else "it plays once; --loop leaves time for the console")
    with tempfile.TemporaryDirectory() as folder:
        endpoint = f"ipc://{folder}/events"  # no port, so it runs beside a real daemon
        (config := Path(folder) / "sensor.toml").write_text(SETTINGS)
        flags = [f"--config={config}", f"--data-dir={folder}/data", f"--actions={actions}"]
        flags += [f"--bind={endpoint}", f"--http={_free_address()}", *(["--loop"] if loop else [])]
        flags += [f"--{name}={value}" for name, value in {"detector": detector, "device": device}.items() if value]
        command = [sys.executable, "-P", "-m", "sensor", "run", f"park={video}", *flags]
        with (
            subprocess.Popen(
                command,
                stdout=subprocess.DEVNULL,
                env=daemon_environment(),
                start_new_session=True,  # Ctrl-C reaches it once, from below; a second signal would cut its clean-up
            ) as daemon,
            Client(endpoint, since=0, on_notice=lambda notice: None) as client,  # it is silent while models download
        ):
            try:
                while (event := client.receive(timeout=0.5)) or daemon.poll() is None:
                    if event:
                        print_event(event, as_json, with_box=True)
            finally:
                daemon.terminate()
                daemon.wait()
    raise Exit(1 if daemon.returncode else 0)


def _free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def daemon_environment() -> dict[str, str]:
    """Of a settings file, only how the models run counts."""
    settings = options.settings_from(None)
    kept = {name: value for name, value in os.environ.items() if not name.startswith(SERVICE_VARIABLES)}
    return kept | {PREFIX + name.upper(): str(getattr(settings, name) or "") for name in MODEL_SETTINGS}
