"""Whose a data folder is, so that a trial with other settings is not taken for a change of the service's own."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from sensor.config.service import JournalSettings, MediaSettings
from sensor.config.settings import Settings
from sensor.core.errors import SensorError
from sensor.core.events import unpack
from sensor.core.files import replacing
from sensor.outputs import bookmark
from sensor.storage import cameras_file, edits, schema
from sensor.storage.elapsed import DAY
from sensor.storage.media import MediaFolder

FILE_NAME = "service.json"
RECENT_STATUSES = 500  # events that are read to learn which cameras the folder has had
CONSOLE = frozenset({"console"})  # stands for the cameras that are added there
OVERSHOOT = 1.1  # times its limits; a folder is always a little past them


class Owner(BaseModel):
    """The outline of a service's settings. It holds no secret."""

    version: Literal[1] = 1
    config: Path | None = None
    cameras: frozenset[str] = frozenset()  # what they are known by
    phrases: tuple[str, ...] | None = None  # None if the outline is inferred
    limits: bool = False  # it has its own
    alerts: bool = False

    @classmethod
    def of(cls, settings: Settings, config: Path | None) -> Self:
        sources = {name: camera.address().shown for name, camera in settings.cameras.items() if camera.source}
        return cls(
            config=config.absolute() if config else None,
            cameras=frozenset(mark for camera in sources.items() for mark in _marks(*camera)) or CONSOLE,
            phrases=tuple(phrase.name for phrase in settings.actions or ()),
            limits=(settings.journal, settings.media) != (JournalSettings(), MediaSettings()),
            alerts=bool(settings.mqtt or settings.webhooks or settings.notify),
        )

    @property
    def is_live(self) -> bool:
        return any(not mark.startswith("file ") for mark in self.cameras)

    def is_continued_by(self, run: Self, edited: bool) -> bool:
        same_cameras = bool(self.cameras & run.cameras)
        has_as_much = run.limits >= self.limits and run.alerts >= self.alerts
        if self.config:
            if run.config is None:
                return False
            return (same_cameras and has_as_much) or not _is_another_file(self.config, run.config)
        if not same_cameras:
            if self.limits or self.alerts:
                return has_as_much and run.is_live
            may_lose = self.is_live and (edited or self.phrases is None)
            return bool(run.config) or not may_lose
        if run.config or run.limits or run.alerts:
            return True
        # The service's variables are all missing. If nothing else differs, its last output was removed.
        return not self.limits and (not self.alerts or self.phrases == run.phrases)

    def after(self, earlier: Self | None) -> Self:
        """A run without sources must not make a trial of the service's next start with its own."""
        if earlier is None or self.cameras != CONSOLE:
            return self
        return self.model_copy(update={"cameras": earlier.cameras | CONSOLE})

    def save(self, folder: Path) -> None:
        with suppress(OSError), replacing(folder / FILE_NAME) as draft:  # the journal reports a full disk
            draft.write_text(self.model_dump_json())


def trial_of(folder: Path, run: Owner) -> Owner | None:
    """The service whose folder this run only visits. None if the folder is the run's own."""
    owner = owner_of(folder)
    if owner is None:
        return None
    if has_cameras := (folder / cameras_file.FILE_NAME).exists():
        owner.cameras |= CONSOLE
    return None if owner.is_continued_by(run, has_cameras or (folder / edits.FILE_NAME).exists()) else owner


def owner_of(folder: Path) -> Owner | None:
    """None if no daemon has used the folder."""
    with suppress(OSError, ValueError):
        return Owner.model_validate_json((folder / FILE_NAME).read_bytes())
    return _inferred(folder)


def _inferred(folder: Path) -> Owner | None:
    """From what the service has left, for a folder that has no record of it."""
    cameras: set[str] = set()
    limits = False
    # The journal reports its own damage.
    with suppress(SensorError, sqlite3.Error, ValueError, TypeError, OSError):  # noqa: SIM117
        with closing(schema.open_for_reading(folder)) as database:
            query = "SELECT body FROM events WHERE type = 'status' ORDER BY at_utc DESC LIMIT ?"
            for event in (unpack(body) for (body,) in database.execute(query, (RECENT_STATUSES,))):
                cameras |= _marks(event.camera, event.source)
            query = "SELECT at_utc FROM events ORDER BY seq {} LIMIT 1"
            stamps = [row[0] for order in ("ASC", "DESC") for row in database.execute(query.format(order))]
            limits = _exceeds(JournalSettings(), stamps, (folder / schema.FILE_NAME).stat().st_size)
    alerts = any((folder / bookmark.FOLDER).glob("*/[!.]*.json"))
    files = list(MediaFolder(folder).files())
    limits |= _exceeds(MediaSettings(), [file.stamp for file in files], sum(file.size for file in files))
    return Owner(cameras=frozenset(cameras), limits=limits, alerts=alerts) if cameras or alerts or files else None


def _exceeds(limits: JournalSettings | MediaSettings, stamps: list[float], size: int) -> bool:
    days = (max(stamps, default=0) - min(stamps, default=0)) / DAY
    return max(days / limits.max_days, size / 1e6 / limits.max_mb) > OVERSHOOT


def _marks(name: str, source: str) -> set[str]:
    """A camera keeps its name when its address changes, and its host when it is renamed. A file is not that camera."""
    if "://" in source:
        return {f"camera {name}", f"host {source.split('/')[2].partition('?')[0]}"}
    return {f"camera {name}" if source.isdecimal() or source.startswith("/dev/") else f"file {name}"}


def _is_another_file(recorded: Path, config: Path) -> bool:
    """Not if it was moved, or has two names."""
    try:
        return not recorded.samefile(config)
    except FileNotFoundError:
        return False
    except OSError:
        return True
