"""Left alone, glibc keeps freed pictures in an arena for each thread, and memory creeps up for hours."""

import ctypes
import platform

M_MMAP_THRESHOLD, M_ARENA_MAX = -3, -8
LARGE_BYTES = 64 * 1024


def keep_memory_flat(return_large_blocks: bool = False) -> None:
    """Call it before starting threads. Returning blocks costs page faults, so it suits a process that has few."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_ARENA_MAX, 1)
        if return_large_blocks:
            libc.mallopt(M_MMAP_THRESHOLD, LARGE_BYTES)
