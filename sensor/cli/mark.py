"""`mark`: says that a naming was right or wrong, and lists and undoes such marks."""

import json
import logging
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, confirm

from sensor.cli import options
from sensor.cli.printing import printable
from sensor.config.settings import Settings
from sensor.core.errors import InputError, SensorError
from sensor.core.events import as_map

if TYPE_CHECKING:
    from sensor.storage.marking import Draft

log = logging.getLogger(__name__)

USAGE = "give an ID, a PHRASE and one of --wrong, --right and --undo; or give --list"


def mark(
    id: Annotated[str | None, Argument(metavar="[ID]", help="A proposal's, an actor's or an alert's.")] = None,
    phrase: Annotated[str | None, Argument(metavar="[PHRASE]", help="What it was named.")] = None,
    wrong: Annotated[bool, Option("--wrong", help="Withhold its near twins, in that place, from now on.")] = False,
    right: Annotated[bool, Option("--right", help="Never withhold its near twins.")] = False,
    undo: Annotated[bool, Option("--undo", help="Take the mark back.")] = False,
    listing: Annotated[bool, Option("--list", help="Print the marks, newest first.")] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="With --wrong: only say which past alerts it withholds.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask at a terminal, whatever it would have withheld.")] = False,
    config: options.Config = None,
    data_dir: options.DataDir = None,
    as_json: options.Json = False,
) -> None:
    """Judge a stored naming. It applies at once, also in a running daemon."""
    from sensor.config.names import admits
    from sensor.rules.schedule import local_time
    from sensor.storage import marking
    from sensor.storage.camera_addresses import CameraAddresses
    from sensor.storage.marks import Marks

    if wrong + right + undo + listing != 1 or not (listing or (id and (phrase or undo))):
        raise InputError(USAGE)
    if dry_run and not wrong:
        raise InputError("--dry-run goes with --wrong, since no other mark withholds anything")
    settings = options.settings_from(config, data_dir=data_dir)
    folder = settings.data_folder()
    if not folder.is_dir():
        raise InputError(f"there is no data folder {folder}; give the --data-dir that the events were stored in")
    start, addresses = (id or "").strip().lower(), CameraAddresses(folder)
    if wrong or right:
        draft = marking.draft(folder, start, phrase or "", right)
        if dry_run:
            _preview(settings, draft, as_json, is_the_answer=True)
            return
        if wrong:
            _check(
                settings, draft, as_json, may_ask=not (yes or as_json) and sys.stdin.isatty() and sys.stdout.isatty()
            )
        Marks(folder).add(*draft)
        found = [draft.mark]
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
        line += "" if each.is_in_force(addresses) else "  (not in force: the camera had another address)"
        print(json.dumps(each.summary(addresses)) if as_json else printable(line))


def _check(settings: Settings, draft: "Draft", as_json: bool, may_ask: bool) -> None:
    """Says what a wrong mark would have withheld, and ends the command if the user then declines it."""
    try:
        needs_a_look = _preview(settings, draft, as_json, is_the_answer=False)
    except SensorError as error:  # a mark itself needs no model
        log.warning("cannot tell which past alerts it would have withheld: %s", error)
        needs_a_look = True
    if needs_a_look and may_ask and not confirm("Store the mark?"):
        print("Nothing was stored.")
        raise Exit(1)


def _preview(settings: Settings, draft: "Draft", as_json: bool, is_the_answer: bool) -> bool:
    """Prints the other alerts that the mark would have withheld, and returns whether there are any."""
    from sensor.rules.schedule import local_time
    from sensor.storage import marking
    from sensor.storage.spans import fired_utc, is_undated

    others, not_compared = marking.other_alerts(settings.data_folder(), draft)
    alerts = []
    if others:
        from sensor.naming.teaching.preview import withheld_alerts

        alerts = withheld_alerts(settings, draft, others)
    if as_json and is_the_answer:
        counts = {"compared": len(others), "not_compared": not_compared}
        print(json.dumps({"alerts": list(map(as_map, alerts)), **counts, "has_pictures": bool(draft.samples)}))
        return bool(alerts)
    whose = f"of '{draft.mark.phrase}' at {draft.mark.camera}"
    if others:
        lines = [f"Past alerts {whose} that this mark would have withheld: {len(alerts) or 'none'} of {len(others)}"]
    else:
        lines = (
            [] if not_compared else [f"This mark would have withheld no past alert: there is no other alert {whose}."]
        )
    for alert in alerts:
        fired = f"{local_time(fired_utc(alert), settings.timezone):%Y-%m-%d %H:%M:%S}"
        when = f"{alert.source} at {alert.at:.1f} s" if is_undated(alert) else fired
        lines.append(f"  {alert.alert}  {when}  {alert.text}")
    if not_compared:
        lines.append(
            f"Past alerts {whose} that cannot be compared with it, for lack of stored pictures: {not_compared}"
        )
    if not draft.samples:
        lines.append("No pictures of this naming are stored, so it teaches only a daemon that saw it minutes ago.")
    print(*map(printable, lines), sep="\n", file=sys.stderr if as_json else sys.stdout, flush=True)
    return bool(alerts)
