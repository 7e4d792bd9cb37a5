"""A vector for each word: from a file or a gensim-data name, or else from MiniLM."""

import functools
import hashlib
import importlib.util
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sensor.core.errors import InputError, SensorError
from sensor.core.steps import Vector
from sensor.core.waiting import waiting
from sensor.inference.cards import load_card
from sensor.inference.runtime import Runtime
from sensor.inference.store import ModelStore
from sensor.inference.vector_cache import VectorCache

DEFAULT_CARD = "minilm"
WORDS_AT_ONCE = 64  # one at a time, most of the work is fetching the weights
UNKNOWN = np.empty(0, np.float32)


class WordVectors:
    """The words that were asked for are kept on disk, so a table of gigabytes is read only for new ones."""

    def __init__(self, store: ModelStore, threads: int, file: Path | None = None, name: str | None = None) -> None:
        self._store, self._threads, self._file, self._name = store, threads, file, name
        if file and not file.is_file():
            raise InputError(f"there are no word vectors at {file}; check objects2action.vectors_file")
        source = f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}" if file else name
        digest = hashlib.sha256((source or load_card(DEFAULT_CARD).revision).encode()).hexdigest()[:16]
        self.cache = VectorCache(store.folder / "words" / f"{digest}.sqlite3")

    def look_up(self, words: Sequence[str]) -> dict[str, Vector]:
        """Unknown words are left out."""
        vectors = self.cache.get(words, self._from_table if self._file or self._name else self._from_model)
        return {word: vector for word, vector in zip(words, vectors, strict=True) if vector.any()}

    def _from_table(self, words: list[str]) -> Iterator[Vector]:
        if importlib.util.find_spec("gensim") is None:
            raise InputError(
                "a table of word vectors is read by gensim, which is not installed on Python 3.14 and later; "
                "use Python 3.13, or leave out objects2action.vectors and vectors_file to use the built-in vectors"
            )
        with waiting(f"looking up {len(words)} new words in {self._file or self._name}", "kept for next time"):
            table = _read_file(self._file) if self._file else _download(str(self._name))
        for word in words:
            spelling = next((form for form in (word, word.title(), word.upper()) if form in table), None)
            yield UNKNOWN if spelling is None else table[spelling]

    def _from_model(self, words: list[str]) -> Iterator[Vector]:
        with waiting(f"embedding {len(words)} new words", "kept for next time", len(words)) as progress:
            tokenizer = load_word_model(self._store)
            # Words differ in length, and the plain provider takes any shape without compiling for it.
            session = Runtime("cpu", self._threads).open(self._store.file(load_card(DEFAULT_CARD), "onnx/model.onnx"))
            session.largest_batch = WORDS_AT_ONCE
            vectors: dict[str, Vector] = {}
            for group in _by_length(words, tokenizer):
                ids = np.array(list(group.values()), np.int64)
                inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
                vectors.update(zip(group, session.run(["last_hidden_state"], inputs)[0].mean(axis=1), strict=True))
                progress.done = len(vectors)
        return (vectors.get(word, UNKNOWN) for word in words)


def load_word_model(store: ModelStore) -> Any:
    """Its engine and its tokenizer, whose loading holds Python's lock. Returns the tokenizer."""
    importlib.import_module("sensor.inference.onnxruntime_session")
    return _tokenizer(store.file(load_card(DEFAULT_CARD), "tokenizer.json"))


@functools.lru_cache(maxsize=1)
def _tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    return tokenizer


def _by_length(words: list[str], tokenizer: Any) -> list[dict[str, list[int]]]:
    """The real words' tokens, in groups that need no padding."""
    groups: defaultdict[int, dict[str, list[int]]] = defaultdict(dict)
    for word in words:
        encoding = tokenizer.encode(word)
        pieces = len(encoding.ids) - 2
        # Any string of letters can be spelt in pieces; a real word needs few.
        if "[UNK]" not in encoding.tokens and pieces <= max(2, (len(word) - 1) // 2):
            groups[pieces][word] = encoding.ids
    return list(groups.values())


def _read_file(path: Path) -> Any:
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors
    from gensim.utils import open as open_compressed

    logging.getLogger("gensim").setLevel(logging.ERROR)
    try:
        with open_compressed(str(path), "rb") as file:
            start = file.read(4096)
        if start.startswith((793712314).to_bytes(4, "little")):  # fastText's magic number
            return load_facebook_vectors(str(path))
        counted = len(start.partition(b"\n")[0].split()) == 2  # GloVe's files have no such first line
        binary = ".bin" in path.suffixes
        return KeyedVectors.load_word2vec_format(
            str(path), binary=binary, no_header=not counted, unicode_errors="replace"
        )
    except (OSError, ValueError, EOFError, NotImplementedError, MemoryError) as error:
        raise InputError(
            f"cannot read {path} as word vectors ({str(error)[:100]}); "
            "give a word2vec, GloVe or fastText file, named .bin if it is binary"
        ) from None


def _download(name: str) -> Any:
    import gensim.downloader

    try:
        # Asking for the path spares running the loader script that comes with the download.
        path = gensim.downloader.load(name, return_path=True)
    except Exception as error:  # gensim raises a bare Exception for a wrong checksum
        raise SensorError(
            f"cannot get '{name}' from gensim-data ({error}); check the name and the network, or set vectors_file"
        ) from None
    return _read_file(Path(path))
