"""Options that several commands share."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from sensor.config.loading import CONFIG_VARIABLE, load_settings
from sensor.config.settings import Settings
from sensor.core import logs

Config = Annotated[Path | None, Option(metavar="FILE", help="A TOML file of settings.")]
Actions = Annotated[str | None, Option(metavar='"A, B"', help="The phrases to watch for.")]
ActionsFile = Annotated[Path | None, Option(metavar="FILE", help="The phrases, one a line.")]
DataDir = Annotated[Path | None, Option(metavar="DIR", help="Where events are stored.")]
Backbone = Annotated[str | None, Option(metavar="NAME", help="The feature model; see 'models'.")]
Detector = Annotated[
    str | None, Option(metavar="NAME", help="auto, detr, yolox-nano, the card of an ONNX detector, or none.")
]
Proposer = Annotated[str | None, Option(metavar="NAME", help="How the stream is cut into proposals.")]
Labeler = Annotated[str | None, Option(metavar="NAME", help="How proposals are named.")]
Preset = Annotated[str | None, Option(metavar="NAME", help="'papers' selects the two papers' own stack.")]
Sensitivity = Annotated[float | None, Option(metavar="0..1", help="Higher reports fainter events. Default 0.5.")]
Device = Annotated[str | None, Option(metavar="NAME", help="auto, cuda, openvino, cpu or intel-gpu.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]


def config_file(config: Path | None) -> Path | None:
    return config or (Path(os.environ[CONFIG_VARIABLE]) if os.environ.get(CONFIG_VARIABLE) else None)


def settings_from(config: Path | None, sources: Sequence[str] = (), loop: bool = False, /, **flags: Any) -> Settings:
    settings = load_settings(config, flags, sources, loop)
    logs.configure(settings.log_format)
    return settings
