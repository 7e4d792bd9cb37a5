"""Decides which phrases an actor clearly does not show. Rules ask for that with `not_actions`.

A low score alone says nothing, since someone who is small, cut off or in the dark scores low for everything.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from sensor.config.names import among
from sensor.core.steps import Vector
from sensor.naming.decider import Decider, Verdict
from sensor.naming.scorers.grammar import COLOURS, GARMENTS, words_in
from sensor.naming.subjects import Subject
from sensor.naming.visibility import Visibility

LOW = 0.25  # of a phrase's threshold; a score between that and the threshold leaves the question open
LOW_OBSERVATIONS = 3  # good ones in a row
LOW_SECONDS = 1.0  # that they must span
SECONDS_AFTER_NAMED = 5.0  # the same for an actor that has shown the phrase, and may only have turned round


@dataclass
class Absences:
    """Follows one actor. A phrase that it does not show stays so until it is named, however poor the pictures get."""

    absent: set[str] = field(default_factory=set)
    _named: set[str] = field(default_factory=set)
    _lows: dict[str, tuple[float, int]] = field(default_factory=dict)  # each run's first time, and its length

    def update(
        self, asked: Collection[str], subject: Subject, scores: Vector, verdict: Verdict, decider: Decider
    ) -> None:
        """Takes the scores of one observation, and the verdict that followed."""
        time = subject.time
        for index, phrase in enumerate(decider.phrases):
            name, threshold = phrase.name, decider.thresholds[index]
            if not among(asked, [name]) or scores[index] == 0:  # 0 means that it cannot be said of this kind
                continue
            if verdict.untaught[index] >= threshold:
                self._named.add(name)
                self.absent.discard(name)
            if max(scores[index], verdict.untaught[index]) >= LOW * threshold:
                self._lows.pop(name, None)
            elif _would_show(name, subject.visibility):
                since, count = self._lows.get(name, (time, 0))
                self._lows[name] = since, count + 1
                seconds = SECONDS_AFTER_NAMED if name in self._named else LOW_SECONDS
                if count + 1 >= LOW_OBSERVATIONS and time - since >= seconds:
                    self.absent.add(name)


def _would_show(phrase: str, seen: Visibility) -> bool:
    words = words_in(phrase)
    of_legs, of_colour = "legs" in map(GARMENTS.get, words), any(word in COLOURS for word in words)
    return seen.body and (seen.legs or not of_legs) and (seen.colours or not of_colour)
