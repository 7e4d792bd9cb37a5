"""`run`: the daemon."""

from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from sensor.cli import options
from sensor.cli.printing import print_event
from sensor.config.settings import Settings
from sensor.core.events import as_map


def run(
    sources: Annotated[
        list[str] | None,
        Argument(metavar="[SOURCE...]", help="RTSP or HTTP URLs, webcams, files or push://; NAME=SOURCE names one."),
    ] = None,
    loop: Annotated[bool, Option("--loop", help="Play files again and again.")] = False,
    bind: Annotated[str | None, Option(metavar="ENDPOINT", help="Default tcp://127.0.0.1:5556.")] = None,
    http: Annotated[str | None, Option(metavar="HOST:PORT", help="Default 127.0.0.1:8556; or off.")] = None,
    actions: options.Actions = None,
    actions_file: options.ActionsFile = None,
    config: options.Config = None,
    data_dir: options.DataDir = None,
    backbone: options.Backbone = None,
    detector: options.Detector = None,
    proposer: options.Proposer = None,
    labeler: options.Labeler = None,
    preset: options.Preset = None,
    sensitivity: options.Sensitivity = None,
    device: options.Device = None,
    log_format: Annotated[str | None, Option(metavar="FORMAT", help="text or json.")] = None,
    as_json: options.Json = False,
) -> None:
    """Watch cameras, and publish their events until stopped. With no source, add cameras in the console."""
    from sensor.daemon.service import serve

    def load() -> Settings:
        return options.settings_from(
            config,
            sources or (),
            loop,
            bind=bind,
            http=http,
            actions=actions,
            actions_file=actions_file,
            data_dir=data_dir,
            backbone=backbone,
            detector=detector,
            proposer=proposer,
            labeler=labeler,
            preset=preset,
            sensitivity=sensitivity,
            device=device,
            log_format=log_format,
        )

    # A stop during the first download is as clean as a later one. Any other status would mark a systemd unit failed.
    with suppress(KeyboardInterrupt):
        serve(load, lambda event: print_event(as_map(event), as_json))
