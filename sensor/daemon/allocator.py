"""Left alone, glibc keeps freed pictures in an arena for each thread, and memory creeps up for hours."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
LARGE_BYTES = 64 * 1024  # from which a block is mapped on its own, and so goes back when it is freed


def keep_memory_flat() -> None:
    """Call it before starting threads."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def return_large_blocks() -> None:
    """Those that are free now, and later ones. It costs page faults, so it suits a process that has few."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, LARGE_BYTES)
        libc.mallopt(M_TRIM_THRESHOLD, 2 * LARGE_BYTES)  # its default, which grew with the blocks that were freed
        libc.malloc_trim(0)
