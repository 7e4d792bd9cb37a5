"""Joins two people's changes. `seen` is what this one began from, `mine` what they made of it, `theirs` what is now."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from sensor.config.names import plain
from sensor.config.phrases import Phrase
from sensor.core.errors import StaleEdit

T = TypeVar("T")


def merged_shapes(what: str, seen: Mapping[str, T], mine: Mapping[str, T], theirs: Mapping[str, T]) -> dict[str, T]:
    """Zones or lines."""

    def refuse(name: str) -> T:
        raise _stale(f"the {what} '{name}'", name in seen, name in theirs)

    order = [*mine, *theirs] if list(seen) == list(theirs) else [*theirs, *mine]
    return _by_name(seen, mine, theirs, order, refuse)


def merged_members(seen: Sequence[T], mine: Sequence[T], theirs: Sequence[T]) -> list[T]:
    """For masks and examples, which have no names and so never clash: a mask that both have moved is there twice."""
    if list(seen) == list(theirs):
        return list(mine)  # in its order, by which masks are numbered
    kept = [each for each in theirs if each in mine or each not in seen]
    return kept + [each for each in mine if each not in seen and each not in kept]


def merged_phrases(seen: Sequence[Phrase], mine: Sequence[Phrase], theirs: Sequence[Phrase]) -> list[Phrase]:
    """One may change a phrase's wordings while the other changes its threshold. New phrases come first."""
    old, new, now = ({phrase.name: phrase for phrase in phrases} for phrases in (seen, mine, theirs))

    def join(name: str) -> Phrase:
        def refuse(field: str) -> Any:
            raise _stale(f"the {'wordings' if field == 'also' else field} of '{name}'", True, True)

        if not all(name in each for each in (old, new, now)):
            raise _stale(f"the phrase '{name}'", name in old, name in now)
        versions = old[name], new[name], now[name]
        fields = [{"also": each.also, "threshold": each.threshold} for each in versions]
        update = {"threshold": None, **_by_name(fields[0], fields[1], fields[2], fields[0], refuse)}
        examples = tuple(merged_members(*(each.examples for each in versions)))
        return now[name].model_copy(update={**update, "examples": examples})

    order = new if list(old) == list(now) else [*(name for name in new if name not in now), *now]
    return list(_by_name(old, new, now, [*order, *now], join).values())


def new_twins(before: Iterable[str], after: Iterable[str]) -> tuple[str, str] | None:
    """Two names that rules cannot tell apart. Those that were both there before may stay."""
    had = set(before)
    first: dict[str, str] = {}
    for name in sorted(after, key=lambda name: name not in had):
        if (other := first.setdefault(plain(name), name)) != name and name not in had:
            return name, other
    return None


def _by_name(
    seen: Mapping[str, T],
    mine: Mapping[str, T],
    theirs: Mapping[str, T],
    order: Iterable[str],
    on_clash: Callable[[str], T],
) -> dict[str, T]:
    result = {}
    for name in dict.fromkeys([*order, *seen]):
        old, new, now = seen.get(name), mine.get(name), theirs.get(name)
        if (value := now if new in (old, now) else new if now == old else on_clash(name)) is not None:
            result[name] = value
    return result


def _stale(what: str, was_there: bool, is_there: bool) -> StaleEdit:
    deed = "added" if not was_there else "changed" if is_there else "removed"
    return StaleEdit(f"not saved: someone has {deed} {what} meanwhile")
