"""Left alone, glibc and Python both keep what is no longer used, and memory creeps up for hours."""

import ctypes
import gc
import platform
import threading
import time

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
LARGE_BYTES = 64 * 1024  # from which a block is mapped on its own, and so goes back when it is freed
COLLECT_SECONDS = 2.0  # between collections; a camera that keeps failing connects about as often


def keep_memory_flat() -> None:
    """glibc has an arena of freed pictures for each thread. Call it before starting any."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def return_large_blocks() -> None:
    """Those that are free now, and later ones. It costs page faults, so it suits a process that has few."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, LARGE_BYTES)
        libc.mallopt(M_TRIM_THRESHOLD, 2 * LARGE_BYTES)  # its default, which grew with the blocks that were freed
    return_free_memory()


def return_free_memory() -> None:
    """Gives back the free pages in the middle of the heap too, such as those that loading a model leaves."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def collect_often() -> None:
    """Each closed clip or connection leaves a decoder in a cycle, whose megabytes Python does not count."""

    def collect() -> None:
        while True:
            time.sleep(COLLECT_SECONDS)
            gc.collect()

    gc.freeze()  # the modules, so that a collection costs next to nothing
    threading.Thread(target=collect, daemon=True).start()
