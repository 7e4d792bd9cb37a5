"""Tells a ROS bag from a video by its name, without loading the library that reads it."""

import re
from pathlib import Path

ENDINGS = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return (path / "metadata.yaml").exists() or bool(files_of(path))
    return path.exists() and path.name.endswith((*ENDINGS, ".bag"))


def files_of(bag: Path) -> list[Path]:
    """Returns a bag's files in the order of their numbers, once each, even if a compressed copy was begun."""
    if not bag.is_dir():
        return [bag]
    files = {path for path in bag.glob("[!.]*") if path.name.endswith(ENDINGS)}
    files -= {path.with_name(f"{path.name}.zstd") for path in files}
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path.name))
