"""Lists the sessions that were signed out early, since their cookies still have a valid signature."""

import time
from contextlib import suppress
from pathlib import Path

from sensor.core.errors import SensorError

FOLDER = "signed-out"  # in the data folder


def expiry_of(session: str) -> int:
    """A session's name is the Unix time at which it expires, then a dash and a random text."""
    seconds = session.partition("-")[0]
    return int(seconds) if seconds.isdecimal() else 0


class EndedSessions:
    """Each is an empty file with the session's name, which cannot be damaged and needs next to no disk space."""

    def __init__(self, data_folder: Path) -> None:
        self._folder = data_folder / FOLDER
        with suppress(OSError):  # made now, since the disk may be full later; `add` reports a failure
            self._folder.mkdir(exist_ok=True)
        self._names = {path.name for path in self._folder.glob("*")}

    def __contains__(self, session: str) -> bool:
        return session in self._names

    def add(self, session: str) -> None:
        self._names.add(session)
        try:
            self._folder.mkdir(exist_ok=True)
            (self._folder / session).touch()
            for expired in [name for name in self._names if expiry_of(name) < time.time()]:
                (self._folder / expired).unlink(missing_ok=True)
                self._names.remove(expired)
        except OSError as error:
            raise SensorError(
                f"signed out only until the sensor restarts, because {self._folder} cannot be written "
                f"({error.strerror}); free some disk space, and change the token"
            ) from None
