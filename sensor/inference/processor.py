"""How well this processor multiplies bytes."""

import platform
from functools import cache
from pathlib import Path

# Linux's names for the instructions that add products of bytes straight into 32 bits.
DOT_PRODUCTS = {"avx512_vnni", "avx_vnni", "amx_int8", "asimddp"}


@cache
def has_dot_products() -> bool:
    try:
        return not DOT_PRODUCTS.isdisjoint(Path("/proc/cpuinfo").read_text().split())
    except OSError:
        return platform.system() == "Darwin" and platform.machine() == "arm64"


def is_x86() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64")


def saturates() -> bool:
    """Without dot products, x86 adds pairs of products in 16 bits, which two full bytes overflow."""
    return is_x86() and not has_dot_products()
