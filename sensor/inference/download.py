"""One file of a model, from its hub or its makers."""

import hashlib
import io
import os
from pathlib import Path
from typing import Any

from sensor.core.errors import SensorError
from sensor.core.waiting import Progress, waiting
from sensor.inference.cards import Card


def download(card: Card, name: str, folder: Path) -> None:
    # Read when the client is imported. Left alone, it logs each retry.
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_VERBOSITY="critical")
    import huggingface_hub

    folder.mkdir(parents=True, exist_ok=True)
    try:
        with waiting(f"downloading {name} of {card.repo}") as progress:
            huggingface_hub.hf_hub_download(
                card.repo, name, revision=card.revision or None, local_dir=folder, tqdm_class=_bar_feeding(progress)
            )
    except Exception as error:  # the client lets its HTTP library's own errors through
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        copy = f"run 'action-sensor models pull' elsewhere and copy its folder to {folder.parent}"
        raise SensorError(
            f"cannot download {name} of {card.repo} from {huggingface_hub.constants.ENDPOINT} ({cause}); "
            f"check the network, or {card.how_to_supply if card.supplied else copy}"
        ) from None
    for partial in folder.rglob(f"*.{card.files[name]}*.incomplete"):  # left by a killed download, and never resumed
        partial.unlink(missing_ok=True)


def download_from_makers(card: Card, folder: Path) -> Path:
    """Returns the card's one file, fetched from its `url` into the folder."""
    import httpx

    ((name, checksum),) = card.files.items()
    try:
        with waiting(f"downloading {name}"):
            content = httpx.get(card.url, follow_redirects=True, timeout=60).raise_for_status().content
    except httpx.HTTPError as error:
        cause = str(error).partition("\n")[0]
        raise SensorError(f"cannot download {card.url} ({cause}); check the network, or {card.how_to_supply}") from None
    if hashlib.sha256(content).hexdigest() != checksum:
        raise SensorError(f"{card.url} has the wrong checksum; {card.how_to_supply}")
    (path := folder / name).write_bytes(content)
    return path


def _bar_feeding(progress: Progress) -> Any:
    """The client reports only to a progress bar, which a log cannot show."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # no thread

        def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO(), disable=False)

        def update(self, n: float = 1) -> None:
            self.n += n
            if self.total:  # it may count the same bytes on two bars, as they arrive and as they are written
                progress.total, progress.unit = self.total / 1e6, " MB"
                progress.done = max(progress.done, self.n / 1e6)

    return Bar
