"""`search`: ranks the stored proposals for any phrase, or by likeness."""

import logging
import re
import time
from typing import Annotated

from typer import Argument, Option

from sensor.cli import options
from sensor.cli.printing import describe, print_event
from sensor.config.negation import refuse_negations
from sensor.core.errors import InputError
from sensor.core.events import as_map
from sensor.rules.schedule import local_time, unix_time

log = logging.getLogger(__name__)

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
TIME_HELP = "An age such as 90m, 12h or 7d, or a local time such as '2026-03-01 18:30'."
LIKE_HELP = "In place of TEXT: find what looks like this alert, actor, proposal or episode."


def search(
    text: Annotated[str | None, Argument(metavar="TEXT", help="What to look for.")] = None,
    like: Annotated[str | None, Option(metavar="ID", help=LIKE_HELP)] = None,
    every: Annotated[bool, Option("--every", help="List every proposal, and not each actor once.")] = False,
    camera: Annotated[list[str] | None, Option(metavar="NAME", help="Only this camera; may be repeated.")] = None,
    since: Annotated[str | None, Option(metavar="TIME", help=TIME_HELP)] = None,
    until: Annotated[str | None, Option(metavar="TIME", help="Like --since.")] = None,
    top: Annotated[int, Option(metavar="N", min=1, max=100_000, help="How many proposals to print.")] = 10,
    config: options.Config = None,
    data_dir: options.DataDir = None,
    backbone: options.Backbone = None,
    labeler: options.Labeler = None,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Rank the stored proposals for a phrase that need never have been set, or find more like one."""
    from sensor.naming.search import Filter, Search, stored_labeler
    from sensor.storage.spans import is_undated, span

    if (text is None) == (like is None):
        raise InputError("give either the TEXT to look for, or --like ID")
    refuse_negations([text or ""], "the search text")
    settings = options.settings_from(config, data_dir=data_dir, backbone=backbone, labeler=labeler, device=device)
    zone = settings.timezone
    only = Filter(camera or (), parse_time(since, "--since", zone), parse_time(until, "--until", zone))
    if only.since is not None and only.until is not None and only.since > only.until:
        raise InputError("--since is later than --until; swap them")
    hits = []
    if stored := stored_labeler(settings, labeler):
        searcher = Search(settings.model_copy(update={"labeler": stored}))
        searcher.check_space()
        hits = searcher.rank(text or "", only, top, every) if like is None else searcher.like(like, only, top, every)
    if not hits:
        log.info("no stored proposal to rank; check --data-dir, --camera and the times")
    for event, score, actor, box in hits:
        if as_json:
            print_event(
                {**as_map(event), "match": float(f"{score:.4g}"), "match_actor": actor, "match_box": box}, as_json
            )
        else:
            line = describe(as_map(event) | ({"camera": event.source} if event.analyzed else {}))
            when = "" if is_undated(event) else f"{local_time(span(event, event)[0], zone):%Y-%m-%d %H:%M:%S}"
            print(f"{score:.2f}  {when:19}  {line}  [{(actor or as_map(event)['id'])[:8]}]")


def parse_time(text: str | None, option: str, timezone: str | None = None) -> float | None:
    if text is None:
        return None
    if age := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", text.strip()):
        return time.time() - float(age[1]) * SECONDS[age[2]]
    try:
        if re.fullmatch(r"\d{9,11}(\.\d+)?", text.strip()):  # as in `at_utc`
            return float(text)
        return unix_time(text, timezone)
    except (ValueError, OverflowError):
        raise InputError(f"{option}: '{text}' is not a time; give an age such as 12h, or 2026-03-01T18:30") from None
