"""The folder of models: downloads on first use, checks them, and builds their ONNX graphs."""

import hashlib
import json
import re
import tempfile
from pathlib import Path

from sensor.core.errors import InputError, SensorError
from sensor.core.files import replacing
from sensor.core.turns import turn_to_make
from sensor.core.validation import read_text
from sensor.core.waiting import waiting
from sensor.inference.cards import Card, load_card
from sensor.inference.download import download, download_from_makers

# Raise this when a builder changes, so that graphs in users' folders are built again.
GRAPH_VERSION = 1


class ModelStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._checked: set[tuple[Path, int, int]] = set()  # two graphs may come from one large file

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
            with turn_to_make(path):
                if not path.exists():
                    download(card, name, self.folder / card.name)
        stat = path.stat()
        if (version := (path, stat.st_size, stat.st_ctime_ns)) not in self._checked:
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != card.files[name]:
                    other = f", or {card.how_to_supply}" if card.supplied else ""
                    raise SensorError(f"{path} has the wrong checksum; delete it to download it again{other}")
            self._checked.add(version)
        return path

    def graph(self, card: Card, graph: str) -> Path:
        path = self._graph_path(card, graph)
        if path.exists():
            return path
        if card.url:
            raise SensorError(f"{card.name} is fetched only when you ask; run: action-sensor models pull {card.name}")
        if card.supplied and not card.repo:
            raise SensorError(f"{card.name} is not downloaded for you; {card.how_to_supply}")
        with turn_to_make(path):
            if path.exists():
                return path
            if card.file:
                self._adapt(card, path)
            else:
                weights = self.file(card, next(iter(card.files)))
                with waiting(f"building {graph} for {card.name}"):
                    self._build(card, graph, weights)
        return path

    def install(self, card: Card, weights: Path) -> None:
        """Builds a model from the file that its user supplies, which is not needed afterwards."""
        if not card.supplied:
            raise InputError(f"{card.name} takes no file; leave out --from")
        if not weights.is_file():
            raise InputError(f"{weights} is not a file; give {card.supplied}")
        for graph in card.graphs:
            self._build(card, graph, weights)

    def fetch_from_makers(self, card: Card) -> None:
        """Builds a model from the file at its card's `url`."""
        with tempfile.TemporaryDirectory() as folder:
            self.install(card, download_from_makers(card, Path(folder)))

    def class_names(self, card: Card) -> list[str]:
        """Of a card's object outputs, in their order, or of a card of classes. Commas separate synonyms."""
        if card.classes_file:
            lines = filter(None, map(str.strip, read_text(card.classes_file).splitlines()))
            return [re.sub(r"^n\d{8}\s+", "", line) for line in lines]  # ImageNet's lists begin with WordNet ids
        if card.class_count:
            names = {number: name for name, number in card.class_numbers.items()}
            return [names.get(number, "unused") for number in range(card.class_count)]
        if card.classes:
            return self.class_names(load_card(card.classes, "classes"))
        if "config.json" not in card.files:
            raise InputError(f"{card.name} names no classes; choose another model, or add classes_file to its card")
        names = json.loads(self.file(card, "config.json").read_bytes())["id2label"]
        return [names[str(index)] for index in range(len(names))]

    def _build(self, card: Card, graph: str, weights: Path) -> None:
        from sensor.inference.graphs.registry import BUILDERS  # imports onnx, which workers can spare
        from sensor.inference.graphs.weights import move_to_file

        with replacing(self._graph_path(card, graph)) as draft, draft.open("wb") as file:
            move_to_file(BUILDERS[graph](weights), file)

    def _adapt(self, card: Card, path: Path) -> None:
        from sensor.inference.graphs.supplied import build_from_card

        classes = len(self.class_names(card)) if card.classes or card.classes_file else None
        with replacing(path) as draft:
            draft.write_bytes(build_from_card(card, classes).SerializeToString())
        for older in set(path.parent.glob("onnx-*.onnx")) - {path}:
            older.unlink(missing_ok=True)

    def _graph_path(self, card: Card, graph: str) -> Path:
        revision = _fingerprint(card) if card.file else card.revision or "supplied"
        return self.folder / card.name / f"{graph}-{revision[:8]}-v{GRAPH_VERSION}.onnx"

    @staticmethod
    def _files_used_directly(card: Card) -> list[str]:
        """The first file holds the weights, which are not needed once the graphs are built."""
        return list(card.files)[1 if card.graphs else 0 :]


def _fingerprint(card: Card) -> str:
    """Changes when a user edits the card or replaces one of its files."""
    stats = [file.stat() for file in (card.file, card.classes_file) if file]
    tensors = sorted(card.outputs.tensors)
    facts = card.input, tensors, card.outputs.objects, card.classes, [(s.st_size, s.st_mtime_ns) for s in stats]
    return hashlib.sha256(repr(facts).encode()).hexdigest()
