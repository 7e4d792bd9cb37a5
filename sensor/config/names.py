"""Lists of names by which rules and webhooks choose cameras, zones, kinds, phrases and destinations."""

import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints

MAX_NAMES = 256


@lru_cache(maxsize=8192)
def plain(text: str) -> str:
    """A name as rules compare it: whatever its case and spacing."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def among(wanted: Collection[str], names: Iterable[str]) -> list[str]:
    """Those of the `names` that are wanted."""
    return [name for name in names if plain(name) in map(plain, wanted)]


def admits(wanted: Collection[str], *names: str) -> bool:
    """An empty list admits anything."""
    return not wanted or bool(among(wanted, names))


def first_unknown(wanted: Iterable[str], known: Collection[str]) -> str | None:
    return next((name for name in wanted if not among([name], known)), None)


def listed(value: Any) -> Any:
    return [name for name in value.split(",") if name.strip()] if isinstance(value, str) else value


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Names = Annotated[tuple[Name, ...], BeforeValidator(listed), Field(max_length=MAX_NAMES)]
