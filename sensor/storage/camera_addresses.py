"""Records which address each camera's name has stood for, so that a new camera does not inherit an old one's marks."""

import hashlib
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from sensor.config.address import Address
from sensor.core.errors import SensorError
from sensor.core.events import unpack
from sensor.core.files import replacing
from sensor.storage import schema

FILE_NAME = "addresses.json"
DIGEST_DIGITS = 4  # enough to tell two paths apart, and too few to confirm a guess at a secret that one holds

# Some cameras take the login in the path, as in /live?user=a&pwd=b&channel=2 or /user=a_password=b_channel=2.
_LOGIN_FIELD = r"(?<![a-z])(user[a-z]*|usr|login[a-z]*|pass[a-z]*|pwd?|token|auth[a-z]*|(api)?key|secret)"
_LOGIN = re.compile(_LOGIN_FIELD + r"=.*?(?=[&;]|_[a-z]+=|$)", re.IGNORECASE)


class Period(msgspec.Struct):
    """A time in which a camera's name stood for one address. It lasts until the next period begins."""

    since_utc: float
    source: str  # as events show it, without login and path
    digest: str | None = None  # of the path; None for a period that is known only from the journal's events

    @property
    def address(self) -> tuple[str, str | None]:
        return self.source.lower(), self.digest


class CameraAddresses:
    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / FILE_NAME
        try:
            self._periods = msgspec.json.decode(self._path.read_bytes(), type=dict[str, list[Period]])
        except (FileNotFoundError, NotADirectoryError):
            self._periods = {}
        except (OSError, ValueError) as error:
            raise SensorError(f"cannot read {self._path} ({error}); check its owner, or delete it") from None

    def is_same(self, camera: str, utc: float, other_utc: float = float("inf")) -> bool:
        """Whether the camera had the same address at both times. By default the second is the present."""
        if not (periods := self._periods.get(camera)):
            return True
        first, second = (
            next((period for period in reversed(periods) if period.since_utc <= moment), periods[0])
            for moment in (utc, other_utc)
        )
        return first.address == second.address

    def note(self, addresses: Mapping[str, Address]) -> None:
        """Begins a period for each camera whose address has changed. A changed login is no new address."""
        before = msgspec.json.encode(self._periods)
        for camera, address in addresses.items():
            now = Period(time.time(), address.shown, _digest(address))
            periods = self._periods[camera] = self._periods.get(camera) or self._from_journal(camera)
            for period in periods:
                if period.address == (now.source.lower(), None):
                    period.digest = now.digest
            if not periods or periods[-1].address != now.address:
                periods.append(now)
        if (after := msgspec.json.encode(self._periods)) != before:
            with replacing(self._path) as draft:
                draft.write_bytes(after)

    def _from_journal(self, camera: str) -> list[Period]:
        """Returns what the `status` events tell of the time before this file was kept."""
        periods: list[Period] = []
        query = "SELECT body FROM events WHERE type = 'status' AND camera = ? ORDER BY seq"
        with suppress(SensorError, ValueError), schema.reading(self._folder) as database:
            for event in (unpack(body) for (body,) in database.execute(query, (camera,))):
                if not event.analyzed and (not periods or periods[-1].source != event.source):
                    periods.append(Period(event.at_utc, event.source))
        return periods


def _digest(address: Address) -> str:
    path = _LOGIN.sub("", address.path) if address.kind == "url" else address.location
    if address.kind == "file":
        path = str(Path(path).resolve())
    return hashlib.sha256(path.encode(errors="replace")).hexdigest()[:DIGEST_DIGITS]
