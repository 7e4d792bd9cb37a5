"""`demo`: the real daemon and a subscriber, on sample footage."""

import logging
import os
import signal
import subprocess
import sys
import tempfile

from typer import Exit

from sensor.cli import options
from sensor.cli.printing import print_event
from sensor.config.loading import PREFIX
from sensor.core.samples import sample_video

log = logging.getLogger(__name__)

CAMERAS = {"street": "bikes.mp4", "car": "carphone_pristine.mp4"}
ACTIONS = "a bicycle in a city street, talking in a car, swimming, cooking"
# On a service's machine these would send the samples' events to its broker and webhooks, or keep them from the client.
SERVICE_VARIABLES = tuple(
    PREFIX + name for name in ("CONFIG", "MQTT", "WEBHOOKS", "NOTIFY", "RULES", "CAMERAS", "SHARE", "ZEROMQ")
)
MODEL_SETTINGS = ("models_dir", "device", "precision", "threads")


def demo(
    actions: options.Actions = ACTIONS,
    detector: options.Detector = None,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Watch two sample videos as if they were cameras, and print what a subscriber gets."""
    from sensor.client import Client

    sources = [f"{camera}={sample_video(file)}" for camera, file in CAMERAS.items()]
    environment = daemon_environment()
    log.info("watching for: %s", actions)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the daemon is stopped too
    with tempfile.TemporaryDirectory() as folder:
        endpoint = f"ipc://{folder}/events"  # no port, so it runs beside a real daemon
        flags = [f"--bind={endpoint}", "--http=off", f"--data-dir={folder}/data", f"--actions={actions}"]
        flags += [f"--{name}={value}" for name, value in {"detector": detector, "device": device}.items() if value]
        command = [sys.executable, "-P", "-m", "sensor", "run", *sources, *flags]
        with (
            subprocess.Popen(
                command,
                stdout=subprocess.DEVNULL,
                env=environment,
                start_new_session=True,  # Ctrl-C reaches it once, from below; a second signal would cut its clean-up
            ) as daemon,
            Client(endpoint, since=0, on_notice=lambda notice: None) as client,  # it is silent while models download
        ):
            try:
                while (event := client.receive(timeout=0.5)) or daemon.poll() is None:
                    if event:
                        print_event(event, as_json)
            finally:
                daemon.terminate()
                daemon.wait()
    raise Exit(1 if daemon.returncode else 0)


def daemon_environment() -> dict[str, str]:
    """Of a settings file, only how the models run counts."""
    settings = options.settings_from(None)
    kept = {name: value for name, value in os.environ.items() if not name.startswith(SERVICE_VARIABLES)}
    return kept | {PREFIX + name.upper(): str(getattr(settings, name) or "") for name in MODEL_SETTINGS}
