"""`backup` and `restore`: the whole data folder as one file."""

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument

from sensor.cli import options
from sensor.core.errors import InputError
from sensor.core.files import replacing

STANDARD_STREAM = Path("-")


def backup(
    file: Annotated[Path, Argument(metavar="FILE", help="Such as sensor.tar.gz, or - for standard output.")],
    config: options.Config = None,
    data_dir: options.DataDir = None,
) -> None:
    """Save the data folder in one file, while the sensor runs or not. The file holds cameras' passwords."""
    from sensor.storage.backup import is_backup, write_backup

    settings = options.settings_from(config, data_dir=data_dir)
    folder = settings.data_folder()
    if file == STANDARD_STREAM:
        if sys.stdout.isatty():
            raise InputError("a backup cannot go to a terminal; redirect it into a file, and leave out docker's -t")
        write_backup(folder, settings.models_dir, sys.stdout.buffer, scratch=folder)
        return
    if file.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{file} is in the data folder, so it would be lost with it; put it elsewhere")
    if file.exists() and not (file.is_file() and is_backup(file)):
        raise InputError(f"{file} exists and is not a backup; give the name of a new file")
    os.umask(0o077)
    with replacing(file) as draft, draft.open("wb") as output:
        write_backup(folder, settings.models_dir, output, scratch=file.parent)
    print(f"Saved {folder} in {file} ({file.stat().st_size / 1e6:.1f} MB).")


def restore(
    file: Annotated[Path, Argument(metavar="FILE", help="What 'backup' wrote, or - for standard input.")],
    config: options.Config = None,
    data_dir: options.DataDir = None,
) -> None:
    """Put a backup into a data folder that no sensor is using. What was there is moved aside."""
    from sensor.storage.backup import restore_backup

    settings = options.settings_from(config, data_dir=data_dir)
    with nullcontext(sys.stdin.buffer) if file == STANDARD_STREAM else file.open("rb") as source:
        aside = restore_backup(source, settings.data_folder(), settings.models_dir)
    print(f"Restored {settings.data_folder()}.")
    if aside:
        print(f"Its earlier contents are in {aside}; delete that once you no longer need them.")
