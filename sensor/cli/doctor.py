"""`doctor`: checks an installation, and says what to fix."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Exit

from sensor.cli import options
from sensor.core.errors import SensorError


def doctor(
    sources: Annotated[list[str] | None, Argument(metavar="[SOURCE...]", help="Default: the settings' own.")] = None,
    config: options.Config = None,
    data_dir: options.DataDir = None,
    backbone: options.Backbone = None,
    detector: options.Detector = None,
    labeler: options.Labeler = None,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Check the settings, the rules, the models, the device, the detector, the disk, the cameras and the outputs."""
    from sensor.cli.checkup import Finding, findings
    from sensor.rules.references import fault_in
    from sensor.storage.edits import EditedSettings

    def report(finding: Finding) -> bool:
        line = f"{'ok ' if finding.ok else 'FIX'}  {finding.check}: {finding.message}"
        print(json.dumps(asdict(finding)) if as_json else line, flush=True)
        return finding.ok

    flags = {"data_dir": data_dir, "backbone": backbone, "detector": detector, "labeler": labeler, "device": device}
    edited = EditedSettings(lambda: options.settings_from(config, sources or (), **flags), fault_in)
    try:
        settings = edited.read()
    except SensorError as error:
        report(Finding("settings", False, str(error)))
        raise Exit(error.exit_status) from None
    if sources:
        left_out = {name: settings.camera(name).model_copy(update={"source": None}) for name in edited.layers.cameras}
        settings = settings.model_copy(update={"cameras": settings.cameras | left_out})
    unwatched = [name for name, camera in settings.cameras.items() if not camera.source]
    why = "left out, since sources are given" if sources else "not watched for lack of a source"
    note = f"; {why}: {', '.join(unwatched)}" if unwatched else ""
    report(Finding("settings", True, f"valid, with {len(settings.cameras) - len(unwatched)} camera(s){note}"))
    verdicts = [report(Finding(f"rule {name}", False, why)) for name, why in edited.layers.set_aside.items()]
    verdicts += [report(finding) for finding in findings(settings)]
    raise Exit(0 if all(verdicts) else 1)
