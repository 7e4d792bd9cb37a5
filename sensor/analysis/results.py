"""Keeps a folder's finished recordings until all are done, so that the same command can go on from there."""

import fcntl
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import platformdirs

from sensor.analysis.inputs import digest, state_of
from sensor.analysis.plan import Plan
from sensor.config.settings import APP, Settings
from sensor.core.errors import SensorError
from sensor.core.files import replacing
from sensor.storage.elapsed import DAY

KEPT_DAYS = 30  # for a command that is never given again
# These change no event.
UNRELATED = {"name", "share", "data_dir", "models_dir", "journal", "media", "bind", "zeromq", "http", "console"}
UNRELATED |= {"mqtt", "webhooks", "notify", "log_format", "threads", "tracks"}


@dataclass(frozen=True)
class Result:
    """These are the two files that are kept for one recording. Each appears whole."""

    folder: Path
    key: str  # changes with the recording, its names and the settings

    @property
    def events(self) -> Path:
        return self.folder / f"{self.key}.events"

    @property
    def _outputs(self) -> Path:
        return self.folder / f"{self.key}.json"

    def finish(self, outputs: list[Path]) -> None:
        with replacing(self._outputs) as draft:
            draft.write_text(json.dumps([str(path.absolute()) for path in outputs]))

    def is_finished(self) -> bool:
        return self._outputs.exists() and all(map(os.path.exists, json.loads(self._outputs.read_text())))


def results_of(ids: list[str], plan: Plan, folder: Path) -> list[Result]:
    shared = _fingerprint(plan)
    return [Result(folder, digest(shared, each)) for each in ids]


@contextmanager
def work_folder(paths: list[Path], plan: Plan) -> Iterator[Path]:
    """Yields a folder that is the same for the same command, and removes it once the block has run to its end."""
    root = (plan.settings.data_dir or platformdirs.user_cache_path(APP)) / "unfinished"
    places = [path and path.resolve() for path in (*paths, plan.clips, plan.drawn, plan.features)]
    folder = root / digest(_fingerprint(plan), places, plan.tracks)
    folder.mkdir(0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SensorError("the same analysis is running already; wait for it, or stop it") from None
        for other in root.iterdir():
            with suppress(OSError):  # another run may remove it first
                if other != folder and other.stat().st_mtime < time.time() - KEPT_DAYS * DAY:
                    shutil.rmtree(other)
        yield folder
        shutil.rmtree(folder)
    finally:
        os.close(descriptor)


def _fingerprint(plan: Plan) -> str:
    settings: Settings = plan.settings
    values = settings.model_dump(mode="json", exclude=UNRELATED)
    # Such as examples and model cards.
    files = [state_of(Path(text)) for text in _texts(values) if os.path.isfile(text)]  # noqa: PTH113  # any length
    return digest(version("action-sensor"), values, files, settings.timezone or time.tzname, plan.start_utc, plan.topic)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
