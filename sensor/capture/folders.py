"""Finds the recordings in a folder."""

import re
from collections import deque
from collections.abc import Callable
from pathlib import Path

from sensor.capture.bag_paths import files_of, is_bag
from sensor.storage import schema
from sensor.storage.media import MediaFolder

VIDEO_ENDINGS = (
    *(".mp4", ".mkv", ".webm", ".avi", ".mov", ".m4v", ".mpg", ".mpeg", ".ts", ".flv", ".wmv"),
    *(".mts", ".m2ts", ".3gp", ".3g2", ".asf", ".ogv", ".vob", ".mxf", ".dv", ".dav", ".y4m"),
    *(".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg"),
)
# How `analyze` names its clips and its drawn copies.
OWN_OUTPUT = re.compile(r".+\.(\d{2,}-\d\d-\d\d\.\d\.(episode|alert-.+)|with-boxes)\.mp4")
SYSTEM_FOLDERS = ("lost+found", "$RECYCLE.BIN", "System Volume Information", "@eaDir", "__MACOSX")


def recordings_in(folder: Path, on_fault: Callable[[str], None]) -> list[Path]:
    """Returns the videos and bags, sorted by name. One that links lead to counts once, by its own name if it can."""
    found: list[Path] = []
    seen: set[Path] = set()
    waiting = deque([folder])
    while waiting:
        path = waiting.popleft()
        try:
            if (real := path.resolve()) in seen:
                continue
            seen.add(real)
            if not path.is_dir():
                found.append(path)
                continue
            entries = sorted(filter(_is_of_interest, path.iterdir()))
            if is_bag(path) and _is_one_bag(path, entries):
                found.append(path)
                entries = [entry for entry in entries if entry.is_dir() or not is_bag(entry)]
            waiting.extendleft(reversed([entry for entry in entries if not entry.is_symlink()]))
            waiting.extend(entry for entry in entries if entry.is_symlink() and not _leads_up(entry, folder))
        except OSError as error:
            on_fault(f"cannot read {path}: {error.strerror}; check its permissions")
        except RuntimeError:  # a link that leads to itself, before Python 3.13
            continue
    return sorted(found)


def _is_of_interest(path: Path) -> bool:
    if path.name.startswith(".") or path.name in SYSTEM_FOLDERS or OWN_OUTPUT.fullmatch(path.name):
        return False
    if path.is_dir():
        return not (path == MediaFolder(path.parent).root and (path.parent / schema.FILE_NAME).exists())
    is_dangling = not path.exists()  # reported, since a disk may not be mounted
    return (path.is_file() or is_dangling) and (path.suffix.lower() in VIDEO_ENDINGS or is_bag(path))


def _is_one_bag(folder: Path, entries: list[Path]) -> bool:
    """Loose bag files among videos are recordings of their own."""
    if (folder / "metadata.yaml").exists() and files_of(folder):
        return True
    return all(is_bag(entry) and not entry.is_dir() for entry in entries)


def _leads_up(link: Path, folder: Path) -> bool:
    return link.is_dir() and folder.resolve().is_relative_to(link.resolve())
