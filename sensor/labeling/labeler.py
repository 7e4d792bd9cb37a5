"""What a labeler is: it takes a proposal's evidence, and ranks the user's phrases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from sensor.events import Embedding
from sensor.labeling.evidence import Evidence
from sensor.steps import Box


@dataclass(frozen=True)
class Naming:
    labels: list[tuple[str, float]]  # every phrase with its score, best first
    action: str | None
    box: Box | None = None
    embedding: Embedding | None = None


class Labeler(Protocol):
    provider: str

    def name(self, evidence: Evidence, phrases: Sequence[str], hurry: bool) -> Naming:
        """With `hurry`, work is piling up: look at as few pictures as will do."""
