"""Defines the filters and the paging that the feed, actors, timeline, search and export share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Query

from sensor.core.errors import InputError
from sensor.storage.past import Position, Selection
from sensor.web.shapes import about

Camera = Annotated[str | None, Query(description="Only this camera, by its name")]
Phrase = Annotated[str | None, Query(description="Only what has this phrase among its actions")]
Withheld = Annotated[bool, Query(description="Only what had a phrase withheld; `action` then tests those phrases")]
Seen = Annotated[bool | None, Query(description="Only the alerts that are seen, or only the unseen")]
Pinned = Annotated[bool | None, Query(description="Only the alerts that are pinned, or only the others")]
Rule = Annotated[str | None, Query(description="Only this rule's alerts")]


async def _without_kind(
    camera: Camera = None,
    action: Phrase = None,
    zone: Annotated[str | None, Query(description="Only what has this zone among its zones")] = None,
    since: Annotated[
        float | None, Query(ge=0, le=1e11, description="Only what lasted until this time or later")
    ] = None,
    until: Annotated[float | None, Query(ge=0, le=1e11, description="Only what began before this time")] = None,
) -> Selection:
    if since is not None and until is not None and since > until:
        raise InputError("since is later than until; swap them")
    return Selection(camera or None, action or None, since, until, zone=zone or None)


async def _selection(
    chosen: Annotated[Selection, Depends(_without_kind)],
    kind: Annotated[
        str | None,
        Query(description="Only an actor of this kind (`animal`) or class (`dog`), or what one took part in"),
    ] = None,
) -> Selection:
    return replace(chosen, kind=kind or None)


async def _namings(chosen: Annotated[Selection, Depends(_selection)], withheld: Withheld = False) -> Selection:
    return replace(chosen, withheld=withheld)


async def _position(
    before: Annotated[
        str | None, Query(pattern=r"^[0-9]{1,11}\.[0-9]{3}_[0-9]{1,18}$", description="The `next` of the page before")
    ] = None,
) -> Position | None:
    return (float(before.split("_")[0]), int(before.split("_")[1])) if before else None


def following(page: Sequence[Position], limit: int) -> str | None:
    """Returns the `before` parameter for the next page, or None after the last."""
    return f"{page[-1][0]:.3f}_{page[-1][1]}" if len(page) == limit else None


Chosen = Annotated[Selection, Depends(_selection)]
ChosenAlerts = Annotated[Selection, Depends(_without_kind)]
Namings = Annotated[Selection, Depends(_namings)]  # for what can have a phrase withheld
Before = Annotated[Position | None, Depends(_position)]
Limit = Annotated[int, Query(ge=1, le=200, description="Entries on a page")]
Next = Annotated[str | None, about("Pass it as `before` for the next page; null after the last")]
