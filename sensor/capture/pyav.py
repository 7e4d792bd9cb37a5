"""Opens video in the same way with each version of PyAV. Python 3.11 gets 18, and later ones get 19."""

from typing import Any

import av
from av.container import InputContainer

# 18 fails on tags that are not UTF-8 unless it is told otherwise. 19 never does, and has dropped the argument.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}


def open_input(url: Any, **arguments: Any) -> InputContainer:
    container: InputContainer = av.open(url, "r", **_LENIENT_TAGS, **arguments)
    return container
