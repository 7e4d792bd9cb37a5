"""What a track is, by the vote of its detections, since the detector's word changes from look to look."""

from collections import defaultdict

from sensor.actors.detector import Detection
from sensor.actors.kinds import Kind

VOTE_MEMORY = 0.9  # of a vote's weight, left after each detection, so about the last ten decide


class Votes:
    def __init__(self) -> None:
        self._weights: defaultdict[tuple[Kind, str], float] = defaultdict(float)

    def add(self, detection: Detection) -> tuple[Kind, str, float]:
        """Returns the leading kind, its leading class, and that kind's share of all votes."""
        kinds: defaultdict[Kind, float] = defaultdict(float)
        self._weights[detection.kind, detection.word] += detection.score**2
        for key in self._weights:
            self._weights[key] *= VOTE_MEMORY
            kinds[key[0]] += self._weights[key]
        kind = max(kinds, key=kinds.__getitem__)
        _, word = max((key for key in self._weights if key[0] == kind), key=self._weights.__getitem__)
        return kind, word, kinds[kind] / sum(kinds.values())
