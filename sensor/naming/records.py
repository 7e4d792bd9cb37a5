"""A record is the observations that are stored with a proposal. Its name is computed from them alone.

So a later search gives exactly the score that a phrase would have had. Three versions are read:

1. The whole view alone, in the scorer's old layout. It has no header, and is known by its length.
2. A byte of version and one of flags, then perhaps the whole view as in version 1, and then rows of actors.
3. A byte of version, two for the length of a row, and then rows of `Scorer.dtype` without the zeros that all end in.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensor.actors.cues import Cues
from sensor.naming.observations import Observations, SubjectType, view_kind_bits

VERSION = 3

HAS_VIEW, SHOWS_NOBODY = 1, 2  # the flags of version 2
OLD_FIELDS = [  # come before the scorer's own
    *(("actor", "S16"), ("number", "<u4"), ("box", "<f2", 4)),
    *(("cues", "<f2", 5), ("kinds", "u1"), ("in_company", "?")),
]
OLD_SECONDS = 1.0  # rows of version 2 have no time, so this gap is assumed between them
OLD_SIGLIP_VIEW = np.dtype(
    [("offsets", "<f4", 4), ("cues", "<f4", (4, 2)), ("scale", "<f4", 4), ("vector", "i1", (4, 768))]
)

OLD_LENGTHS = OLD_SIGLIP_VIEW.itemsize, 804  # of version 1, for SigLIP and for Objects2action
OLD_OWN_FIELDS = "total", "scale", "vector", "classes", "probabilities"

Owners = NDArray[np.intp]


def pack(record: Observations) -> bytes:
    table = np.frombuffer(record.tobytes(), np.uint8).reshape(len(record), -1)
    width = int(np.flatnonzero(table.any(axis=0)).max(initial=0)) + 1
    packed = bytes([VERSION]) + width.to_bytes(2, "little") + table[:, :width].tobytes()
    return packed + bytes(len(packed) in OLD_LENGTHS)  # or it would pass for version 1


def unpack(packed: Sequence[bytes], dtype: np.dtype[Any]) -> tuple[Observations, Owners]:
    """Returns the observations of several records in one table, and for each row the index of its record."""
    own_fields = [(name, dtype[name]) for name in dtype.names or () if name in OLD_OWN_FIELDS]
    old_row = np.dtype([*OLD_FIELDS, *own_fields])
    old_view = OLD_SIGLIP_VIEW if "vector" in dict(own_fields) else np.dtype(own_fields)
    rows, old_rows, old_views, nobody = {}, {}, {}, np.zeros(len(packed), bool)
    for index, each in enumerate(packed):
        if len(each) in OLD_LENGTHS and len(each) == old_view.itemsize:
            old_views[index] = memoryview(each)
        elif each[0] == VERSION:
            width = each[1] + 256 * each[2]
            rows[index] = np.ndarray(((len(each) - 3) // width, width), np.uint8, each, offset=3)
        else:
            split, whole = 2 + (old_view.itemsize if each[1] & HAS_VIEW else 0), memoryview(each)
            old_views[index], old_rows[index], nobody[index] = whole[2:split], whole[split:], each[1] & SHOWS_NOBODY
    owners = np.repeat(np.array(list(rows), np.intp), list(map(len, rows.values())))
    if not old_views:
        return _widened(rows.values(), len(owners), dtype), owners
    actors, actor_owners = _table(old_rows, old_row)
    views, view_owners = _from_old_views(*_table(old_views, old_view), dtype)
    views["kinds"] = np.where(nobody[view_owners], view_kind_bits(True), view_kind_bits(False))
    table = _widened(rows.values(), len(owners) + len(actors) + len(views), dtype)
    _fill_from_old(table[len(owners) :][: len(actors)], actors)
    table[len(owners) + len(actors) :] = views
    return table, np.concatenate([owners, actor_owners, view_owners])


def _widened(parts: Iterable[NDArray[np.uint8]], length: int, dtype: np.dtype[Any]) -> Observations:
    """Returns a table of zeros that begins with these rows. Each is copied only once, since a search reads millions."""
    table, first = np.zeros((length, dtype.itemsize), np.uint8), 0
    for part in parts:
        count, width = part.shape
        table[first : first + count, :width] = part
        first += count
    return table.view(dtype)[:, 0]


def _table(parts: dict[int, memoryview], dtype: np.dtype[Any]) -> tuple[Observations, Owners]:
    owners = np.repeat(np.array(list(parts), np.intp), [len(part) // dtype.itemsize for part in parts.values()])
    return np.frombuffer(b"".join(parts.values()), dtype), owners


def _fill_from_old(rows: Observations, old: NDArray[Any]) -> None:
    rows["cues"] = Cues()
    for name in old.dtype.names or ():
        target = rows[name][:, : old[name].shape[1]] if name == "cues" else rows[name]
        target[:] = old[name]
    rows["time"] = OLD_SECONDS * rows["number"]


def _from_old_views(old: NDArray[Any], owners: Owners, dtype: np.dtype[Any]) -> tuple[Observations, Owners]:
    """SigLIP stored up to four pictures of the whole view in one row, and Objects2action their average."""
    if old.dtype != OLD_SIGLIP_VIEW:
        _fill_from_old(rows := np.zeros(len(old), dtype), old)
    else:
        used = old["scale"] > 0
        rows, owners = np.zeros(used.sum(), dtype), np.repeat(owners, used.sum(axis=1))
        rows["scale"], rows["vector"], rows["cues"] = old["scale"][used], old["vector"][used], Cues()
        rows["cues"][:, :2] = old["cues"][used]
        # The old layout stored `offset = log(1 / pictures) - total`.
        rows["total"] = (-np.log(used.sum(axis=1, keepdims=True).clip(1)) - old["offsets"])[used]
    rows["type"], rows["box"] = SubjectType.VIEW, np.nan
    return rows, owners
