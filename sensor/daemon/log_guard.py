"""Drops log lines while nobody reads stderr, so that a paused terminal or a full pipe cannot stop the sensor."""

import logging
import select

STDERR = 2
PATIENCE_SECONDS = 0.2  # for a reader that is only busy


class _Guard(logging.Filter):
    _stalled = False

    def filter(self, record: logging.LogRecord) -> bool:
        try:
            self._stalled = not select.select([], [STDERR], [], 0 if self._stalled else PATIENCE_SECONDS)[1]
        except OSError:
            return False
        return not self._stalled


_GUARD = _Guard()


def guard_the_log() -> None:
    """Call it after each `logs.configure`, which makes a new handler."""
    for handler in logging.getLogger().handlers:
        handler.addFilter(_GUARD)
