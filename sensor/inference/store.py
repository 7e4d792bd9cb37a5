"""The folder of models: downloads on first use, checks them, and builds their ONNX graphs."""

import hashlib
import logging
import os
from pathlib import Path

from sensor.errors import SensorError
from sensor.files import replacing
from sensor.inference.cards import Card

log = logging.getLogger(__name__)

# Raise this when a builder changes, so that graphs in users' folders are built again.
GRAPH_VERSION = 1


class ModelStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def pull(self, card: Card) -> None:
        """Gets everything of the card ready for use without a network."""
        for graph in card.graphs:
            self.graph(card, graph)
        for name in self._files_used_directly(card):
            self.file(card, name)

    def is_ready(self, card: Card) -> bool:
        graphs = [self._graph_path(card, graph) for graph in card.graphs]
        files = [self.folder / card.name / name for name in self._files_used_directly(card)]
        return all(path.exists() for path in graphs + files)

    def file(self, card: Card, name: str) -> Path:
        """One of the card's files, with its checksum verified."""
        path = self.folder / card.name / name
        if not path.exists():
            _download(card, name, self.folder / card.name)
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != card.files[name]:
                raise SensorError(f"{path} has the wrong checksum; delete it and it will be downloaded again")
        return path

    def graph(self, card: Card, graph: str) -> Path:
        path = self._graph_path(card, graph)
        if not path.exists():
            from sensor.inference.graphs.registry import BUILDERS  # imports onnx, which workers can spare

            weights = self.file(card, next(iter(card.files)))
            log.info("building %s for %s (first use only)", graph, card.name)
            with replacing(path) as draft:
                draft.write_bytes(BUILDERS[graph](weights).SerializeToString())
        return path

    def _graph_path(self, card: Card, graph: str) -> Path:
        return self.folder / card.name / f"{graph}-{card.revision[:8]}-v{GRAPH_VERSION}.onnx"

    @staticmethod
    def _files_used_directly(card: Card) -> list[str]:
        """The first file holds the weights, which are not needed once the graphs are built."""
        return list(card.files)[1 if card.graphs else 0 :]


def _download(card: Card, name: str, folder: Path) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when the client is imported
    import huggingface_hub

    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)  # it logs each retry
    folder.mkdir(parents=True, exist_ok=True)
    log.info("downloading %s of %s (first use only)", name, card.repo)
    try:
        huggingface_hub.hf_hub_download(card.repo, name, revision=card.revision, local_dir=folder)
    except Exception as error:  # the client lets its HTTP library's own errors through
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise SensorError(
            f"cannot download {name} of {card.repo} from {huggingface_hub.constants.ENDPOINT} ({cause}); "
            f"check the network, or run 'action-sensor models pull' elsewhere and copy the result to {folder}"
        ) from None
