"""Defines the filters and the paging that the feed, actors, timeline, search and export share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from fastapi import Depends, Query, Request

from sensor.core.errors import InputError
from sensor.storage.past import Position, Selection

UnixTime = Annotated[float | None, Query(ge=0, le=1e11)]


async def _selection(
    camera: str | None = None,
    action: str | None = None,
    kind: str | None = None,
    zone: str | None = None,
    since: UnixTime = None,
    until: UnixTime = None,
) -> Selection:
    if since is not None and until is not None and since > until:
        raise InputError("since is later than until; swap them")
    return Selection(camera or None, action or None, since, until, kind or None, zone or None)


async def _namings(chosen: Annotated[Selection, Depends(_selection)], withheld: bool = False) -> Selection:
    return replace(chosen, withheld=withheld)


async def _position(
    before: Annotated[str | None, Query(pattern=r"^[0-9]{1,11}\.[0-9]{3}_[0-9]{1,18}$")] = None,
) -> Position | None:
    return (float(before.split("_")[0]), int(before.split("_")[1])) if before else None


def only(*names: str) -> Any:
    """Makes a dependency that refuses other parameters, since a misspelt filter would seem to match everything."""

    async def check(request: Request) -> None:
        if unknown := request.query_params.keys() - names:
            raise InputError(f"there is no parameter '{min(unknown)[:40]}' here; it takes {', '.join(names) or 'none'}")

    return Depends(check)


def following(page: Sequence[Position], limit: int) -> str | None:
    """Returns the `before` parameter for the next page, or None after the last."""
    return f"{page[-1][0]:.3f}_{page[-1][1]}" if len(page) == limit else None


Chosen = Annotated[Selection, Depends(_selection)]
Namings = Annotated[Selection, Depends(_namings)]  # for what can have a phrase withheld
Before = Annotated[Position | None, Depends(_position)]
Limit = Annotated[int, Query(ge=1, le=200)]
