"""Finds how much more memory this process may use, within a container's limit too."""

import math
from pathlib import Path

CGROUP = Path("/sys/fs/cgroup")
MEMINFO = Path("/proc/meminfo")


def available_bytes() -> float:
    available = 1024 * _figure(MEMINFO, "MemAvailable:") if MEMINFO.exists() else math.inf
    if (CGROUP / "memory.max").exists() and (limit := (CGROUP / "memory.max").read_text().strip()) != "max":
        available = min(available, int(limit) - _figure(CGROUP / "memory.stat", "anon"))  # cached files give way
    return available


def _figure(file: Path, name: str) -> int:
    words = file.read_text().split()
    return int(words[words.index(name) + 1])
