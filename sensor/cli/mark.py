"""`mark`: says that a naming was right or wrong, and lists and undoes such marks."""

import json
from typing import Annotated

from typer import Argument, Option

from sensor.cli import options
from sensor.cli.printing import printable
from sensor.core.errors import InputError

USAGE = "give an ID, a PHRASE and one of --wrong, --right and --undo; or give --list"


def mark(
    id: Annotated[str | None, Argument(metavar="[ID]", help="A proposal's, an actor's or an alert's.")] = None,
    phrase: Annotated[str | None, Argument(metavar="[PHRASE]", help="What it was named.")] = None,
    wrong: Annotated[bool, Option("--wrong", help="Withhold what looks like it from now on.")] = False,
    right: Annotated[bool, Option("--right", help="Never withhold what looks more like this one.")] = False,
    undo: Annotated[bool, Option("--undo", help="Take the mark back.")] = False,
    listing: Annotated[bool, Option("--list", help="Print the marks, newest first.")] = False,
    config: options.Config = None,
    data_dir: options.DataDir = None,
    as_json: options.Json = False,
) -> None:
    """Judge a stored naming. It applies at once, also in a running daemon."""
    from sensor.config.names import admits
    from sensor.rules.schedule import local_time
    from sensor.storage import marking
    from sensor.storage.marks import Marks

    if wrong + right + undo + listing != 1 or not (listing or (id and (phrase or undo))):
        raise InputError(USAGE)
    settings = options.settings_from(config, data_dir=data_dir)
    folder = settings.data_folder()
    if not folder.is_dir():
        raise InputError(f"there is no data folder {folder}; give the --data-dir that the events were stored in")
    start = (id or "").strip().lower()
    if wrong or right:
        found = [marking.mark(folder, start, phrase or "", right)]
    else:
        found = [each for each in Marks(folder).listed() if each.id.startswith(start) or each.mark == start]
        found = [each for each in found if admits([phrase] if phrase else [], each.phrase)]
    if undo:
        if len({each.id for each in found}) != 1:
            raise InputError(f"{'several ids' if found else 'no marks'} fit that; see 'action-sensor mark --list'")
        for each in found:
            Marks(folder).remove(each.mark)
    for each in found:
        verdict = "undone" if undo else "right" if each.right else "wrong"
        made = local_time(each.at_utc, settings.timezone)
        line = f"{made:%Y-%m-%d %H:%M}  {each.camera}  {each.id}  {verdict}: {each.phrase}"
        print(json.dumps(each.summary()) if as_json else printable(line))
