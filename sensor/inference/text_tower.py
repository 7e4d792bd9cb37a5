"""Sentences as unit vectors, by the text tower of SigLIP or of X-CLIP."""

import functools
import string
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensor.core.arrays import unit
from sensor.core.resources import MODELS
from sensor.core.steps import Vector
from sensor.core.waiting import waiting
from sensor.inference.cards import load_card
from sensor.inference.runtime import Runtime
from sensor.inference.session import Session
from sensor.inference.store import ModelStore
from sensor.inference.vector_cache import VectorCache

NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class TextTower:
    """The vocabulary's vectors are shipped, and others are kept on disk. It holds the graph only to embed new ones."""

    def __init__(self, store: ModelStore, runtime: Runtime, model: str = "siglip") -> None:
        self._card = load_card(model)
        self._store = store
        self._runtime = runtime
        self._cache = VectorCache(store.folder / model / f"sentences-{self._card.revision[:8]}.sqlite3")

    def tokenize(self, sentences: Sequence[str]) -> NDArray[np.int64]:
        text = self._card.text
        tokenizer = _tokenizer(self._store.file(self._card, "tokenizer.json"), text.tokens, text.padding)
        if not text.punctuation:
            sentences = [sentence.translate(NO_PUNCTUATION) for sentence in sentences]
        return np.array([tokenizer.encode(sentence).ids for sentence in sentences], np.int64)

    def embed(self, sentences: Sequence[str]) -> Vector:
        vectors = _shipped(self._card.name, sentences)
        others = [sentence for sentence in sentences if sentence not in vectors]
        vectors.update(zip(others, self._cache.get(others, self.compute), strict=True))
        return np.stack([vectors[sentence] for sentence in sentences])

    def warm_up(self) -> None:
        """Loading the tokenizer and saving the compiled graph both hold Python's lock, and so stop every thread."""
        self.tokenize([])
        self._open()

    def _open(self) -> Session:
        return self._runtime.open(self._store.graph(self._card, f"{self._card.name}-text"))

    def compute(self, sentences: list[str]) -> Iterator[Vector]:
        with waiting(f"embedding {len(sentences)} new sentences", "kept for next time", len(sentences)) as progress:
            session = self._open()
            for tokens in self.tokenize(sentences):
                yield unit(session.run(["feature"], {"tokens": tokens[None]})[0])[0]
                progress.done += 1


def shipped_vectors_path(model: str = "siglip") -> Path:
    """Its name holds the weights' revision, so vectors of other weights are never found."""
    return MODELS / "vocabularies" / f"{model}-{load_card(model).revision[:8]}.npz"


def _shipped(model: str, sentences: Sequence[str]) -> dict[str, Vector]:
    with np.load(shipped_vectors_path(model)) as table:
        rows = {sentence: row for row, sentence in enumerate(table["sentences"].tolist())}
        found = [sentence for sentence in sentences if sentence in rows]
        vectors = table["vectors"][[rows[sentence] for sentence in found]]
    return dict(zip(found, unit(vectors.astype(np.float32)), strict=True))


def forget_tokenizers() -> None:
    _tokenizer.cache_clear()


@functools.lru_cache(maxsize=2)
def _tokenizer(path: Path, tokens: int, padding: str) -> Any:
    """Kept, because loading or freeing one holds Python's lock, and so stops every thread."""
    from tokenizers import Tokenizer  # most processes embed no new sentence

    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.encode_special_tokens = True  # a phrase that spells out the end token does not end there
    tokenizer.enable_truncation(tokens)
    tokenizer.enable_padding(length=tokens, pad_id=tokenizer.token_to_id(padding), pad_token=padding)
    return tokenizer
