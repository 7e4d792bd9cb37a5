"""`label`: names whole clips."""

import json
import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from sensor.cli import options
from sensor.cli.printing import describe_name
from sensor.core.errors import InputError

log = logging.getLogger(__name__)


def label(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Clips, each of one action.")],
    top: Annotated[int, Option(metavar="N", min=1, help="How many phrases to rank for each clip.")] = 5,
    boxes: Annotated[bool, Option("--boxes", help="Also find where in the picture it happens.")] = False,
    actions: options.Actions = None,
    actions_file: options.ActionsFile = None,
    config: options.Config = None,
    backbone: options.Backbone = None,
    detector: options.Detector = None,
    labeler: options.Labeler = None,
    preset: options.Preset = None,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Name each clip as a whole."""
    from sensor.capture.recording import Recording
    from sensor.daemon.allocator import return_large_blocks
    from sensor.pipeline.clips import ClipNamer

    parts = {"backbone": backbone, "detector": detector, "labeler": labeler, "preset": preset, "device": device}
    settings = options.settings_from(config, actions=actions, actions_file=actions_file, **parts)
    return_large_blocks()  # or what is kept of each step pins the room of dropped pictures: 12 MB for each minute
    namer, status = None, 0
    for path in files:
        try:
            Recording(path).close()  # a bad file is reported before any model is fetched
        except InputError as error:
            log.error("%s", error)
            status = error.exit_status
            continue
        namer = namer or ClipNamer(settings)
        try:
            result = namer.name(path, top, boxes)
        except InputError as error:
            log.error("%s", error)
            status = error.exit_status
            continue
        print(json.dumps(result) if as_json else _describe(result), flush=True)
    raise Exit(status)


def _describe(result: dict[str, Any]) -> str:
    lines = [f"{result['source']}  {describe_name(result)}"]
    for ranked in result["labels"]:
        objects = f"  [{', '.join(ranked['objects'])}]" if ranked.get("objects") else ""
        lines.append(f"  {ranked['score']:.2f}  {ranked['name']}{objects}")
    if "tube" in result:
        lines.append(f"  box {' '.join(f'{side:.2f}' for side in result['box'])} (--json gives the whole tube)")
    return "\n".join("".join(letter if letter.isprintable() else "?" for letter in line) for line in lines)
