"""Features on disk: a .npy with one row a step."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sensor.core.errors import InputError
from sensor.core.files import replacing
from sensor.core.steps import Vector


def holds_features(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def read_features(path: Path) -> Vector:
    return checked_rows(lambda: np.lib.format.open_memmap(path, mode="r"), str(path))


def checked_rows(read: Callable[[], ArrayLike], origin: str) -> Vector:
    remedy = "give a .npy with one row of finite numbers for each step"
    try:
        rows = np.asarray(read(), np.float32)
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"cannot read {origin} ({getattr(error, 'strerror', error)}); {remedy}") from None
    if rows.ndim != 2 or not rows.size:
        raise InputError(f"{origin} has the shape {rows.shape}; {remedy}")
    if not np.isfinite(rows).all():
        raise InputError(f"{origin} holds NaN or infinity; {remedy}")
    return rows


def write_features(path: Path, rows: Sequence[Vector], trailer: bytes = b"") -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.save(file, np.stack(rows))
        file.write(trailer)
