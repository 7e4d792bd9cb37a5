"""Works out what a phrase means: its vectors, how it moves, who can do it, and what counts against it.

Rivals that are cases of it ("walking down a street" for "walking") count for it, and those that resemble it count less
against it.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensor.config.phrases import Phrase, Phrases
from sensor.core.arrays import unit
from sensor.core.steps import Vector
from sensor.naming.cues.priors import LOOKS_LIKE, MANNERS
from sensor.naming.observations import KINDS, Flags
from sensor.naming.scorers.grammar import Grammar, direction, is_particular, parse
from sensor.naming.scorers.rivals import content_words, rivals, verb_stem
from sensor.naming.scorers.word_embedding import spaced

# Similarities between phrases, once what all of them share is taken away.
IDENTICAL = 0.999  # the very same wording
SAME = 0.8  # a rival that is more alike is a case of the phrase
SIMILAR = 0.65  # one that is more alike does not speak against it
LOOSE = 0.6  # a phrase whose nearest rival is less alike is no other word for that one
RELATED = 0.4  # one that is more alike and has all its words is a case of it too
UNRELATED = 0.2  # one that is less alike speaks against it in full
AS_NEAR = 0.05  # to the nearest rival; those within it tell of which kinds a phrase can be said
SAME_VERB = 0.25  # added for a rival with the phrase's verb, which says most about the manner
NEIGHBOUR_SHARPNESS = 20.0  # from similarities to the logits of the rivals' say in the manner
CASE_WEIGHT = 0.25  # of a wording's; else a general phrase would win by its many cases
LOOKS_WEIGHT = 0.15  # the same for a rival that only looks like it, such as lying for a fall
PARTS_WEIGHT = 1.4  # the same for all the parts of an activity together
LOOSE_OF_TWO = 0.35  # how much a loose phrase must take two people, to stand for an activity of theirs
EXCLUSIVE_WEIGHT = 6.0  # two people do one thing together at a time, so such rivals weigh more against each other
BESIDE_POSTURE = 0.2  # of its weight, that what the limbs do keeps against a posture; both are often true
MIN_SUPPORT = 0.02  # a rival that counts less for a phrase is left out
POOR_VIDEO = (
    "a blurry picture",
    "a low resolution video still",
    "a frame from a home video",
    "cctv footage",
    "a screenshot of a youtube video",
)
FITS_ANYONE = "a child"  # SigLIP rates it above "a man" for most small figures
REMEMBERED_PHRASES = 8192


@dataclass(frozen=True)
class Meaning:
    vectors: Vector  # of its wordings, then of the rivals that count for it; as `Meanings.scored` makes them
    weights: Vector  # the logarithms of their weights: one row for actors, and one for the whole view
    manner: Vector  # how much it moves in each manner
    against: Vector  # how much each rival counts against it, in the same two rows
    kinds: NDArray[np.bool_]  # of the actors that it can be said of
    of_two: float  # how much it takes two people
    describes: bool  # it says what something is, not what it does
    general: bool  # it says no more than the kind
    lasts: bool  # it is an activity, which consists of several actions


class Motion(NamedTuple):
    """A second model, which sees movement. Its vector follows the picture's in what the encoder returns."""

    width: int
    embed_sentences: Callable[[Sequence[str]], Vector] | None  # None while it is switched off
    weight: float  # of its logits, beside those of the picture


class Meanings:
    """Relates phrases to the rivals, which are the actions of the vocabulary followed by its things."""

    def __init__(
        self, embed_sentences: Callable[[Sequence[str]], Vector], bias: Vector | None, motion: Motion | None
    ) -> None:
        """`bias` is the mean vector of unrelated pictures."""
        self._embed_sentences, self._bias, self._motion = embed_sentences, bias, motion
        actions, things, of_two, of_vehicles, postures, activities = rivals()
        texts = [*actions, *things]
        self.centre = self.embed_plainly(list(actions)).mean(axis=0)
        self._poor_video = unit(self.embed_plainly(POOR_VIDEO).mean(axis=0) - self.centre)
        self.rivals = self.embed(texts)
        self.is_thing = np.arange(len(texts)) >= len(actions)
        self.scored_rivals = np.concatenate(
            [self.scored(list(actions), self.rivals[~self.is_thing]), self.scored(None, self.rivals[self.is_thing])]
        )
        self.manners = np.array([[actions.get(text) == each for each in MANNERS] for text in texts], np.float32)
        self.manners[self.is_thing] = 0
        self.of_two = np.array([text in of_two for text in texts], np.float32)
        self.kinds = np.array([[kind in _kinds_of(text, things, of_vehicles) for kind in KINDS] for text in texts])
        self._parts = {texts.index(name): np.isin(texts, parts) for name, parts in activities.items()}
        self._is_posture = np.array([text in postures for text in texts])
        self._topics = unit(self.rivals - self.centre)
        self._words = [content_words(text) for text in texts]
        self._verbs = np.array([verb_stem(text) if parse(text).verb_first else "-" for text in texts])
        postural = np.isin(self._verbs, self._verbs[self._is_posture])
        in_any_posture = sum(map(self.moves, ("still", "gentle", "vigorous"))) > self.of_two
        self._of_limbs = in_any_posture & (self._verbs != "-") & ~postural
        self._known: dict[tuple[str, ...], Meaning] = {}
        self.of = functools.lru_cache(maxsize=256)(self._of)

    def embed(self, texts: Sequence[str]) -> Vector:
        """Returns a vector for each text. Some ("rioting") fit any poor picture, so all are made alike in that."""
        vectors = self.embed_plainly(texts)
        return np.asarray(vectors - np.outer((vectors - self.centre) @ self._poor_video, self._poor_video))

    def scored(self, actions: Sequence[str] | None, vectors: Vector) -> Vector:
        """Extends texts' vectors by the motion model's, and by a last column that takes away their bias.

        Some actions fit every picture of a person, and only what a picture shows beyond that counts. For things, pass
        None: they are told by the picture alone, and against other things.
        """
        motion = self._motion
        extra = np.zeros((len(vectors), 1 + (motion.width if motion else 0)), np.float32)
        if actions and motion and motion.embed_sentences:
            extra[:, :-1] = motion.weight * motion.embed_sentences(actions)
        if actions and self._bias is not None:
            extra[:, -1] = -vectors @ self._bias
        return np.hstack([vectors, extra])

    def moves(self, manner: str) -> Vector:
        """Returns 1 for each rival of that manner, and 0 for the others."""
        return self.manners[:, MANNERS.index(manner)]

    def _of(self, phrases: Phrases) -> list[Meaning]:
        """Returns the meaning of each phrase. Lists share them, so that editing a long one costs no memory."""
        known = self._known if len(self._known) < REMEMBERED_PHRASES else {}
        if new := [phrase for phrase in phrases if tuple(phrase.wordings) not in known]:
            texts = [spaced(wording) for phrase in new for wording in phrase.wordings]
            vectors = iter(self.embed(texts))
            if self._motion and self._motion.embed_sentences:  # all at once, so that its model is loaded only once
                self._motion.embed_sentences(texts)
            for phrase in new:
                known[tuple(phrase.wordings)] = self._meaning(
                    phrase, np.stack([next(vectors) for _ in phrase.wordings])
                )
        self._known = known
        return [known[tuple(phrase.wordings)] for phrase in phrases]

    def _meaning(self, phrase: Phrase, vectors: Vector) -> Meaning:
        name, texts = spaced(phrase.name), [spaced(wording) for wording in phrase.wordings]
        grammar = parse(name)
        similarity = unit(vectors - self.centre) @ self._topics.T
        nearest = similarity.max(axis=0)
        closest_is_thing = bool(self.is_thing[nearest.argmax()]) and nearest.max() > SIMILAR
        describes = grammar.describes or (closest_is_thing and not grammar.verb_first and not grammar.subject)
        # Against the few other descriptions, "a fallen person" would fit anyone. So it must beat all that people do.
        describes &= not is_particular(name)
        concerned = self.is_thing == describes
        closest = int(np.where(concerned, nearest, -1).argmax())
        wordings = list(map(content_words, texts))
        narrower = np.array([[bool(words) and words <= other for other in self._words] for words in wordings])
        cases = concerned & ((narrower & (similarity > RELATED)).any(axis=0) | (nearest > SAME))
        # How it moves is in its verb, whatever the rest says: "falling off a ladder" is no climb.
        same_verb = concerned & (self._verbs == verb_stem(name))
        akin = nearest + SAME_VERB * same_verb
        kinds = self._kinds(grammar._replace(verb_first=grammar.verb_first or same_verb.any()), akin * concerned)
        if grammar.general:
            cases = concerned & self.kinds[:, kinds.argmax()]
        # A phrase that is related to none of them gets no help or harm from the movement.
        neighbours = np.exp(NEIGHBOUR_SHARPNESS * (akin - 1)) * concerned
        neighbours /= neighbours.sum() + np.exp(NEIGHBOUR_SHARPNESS * (RELATED - 1))
        against = (concerned & ~cases) * np.clip((SIMILAR - nearest) / (SIMILAR - UNRELATED), 0, 1)
        if describes:  # a cat resembles a dog, and is none; but a man can be "a person", and "a person in a hat"
            general, plain = _generality()
            compatible = self.kinds[:, kinds].any(axis=1) & (
                general | (~plain & grammar.plain & (grammar.subject is not None))
            )
            against = (concerned & ~cases & ~compatible).astype(np.float32)
        manner, directed = neighbours @ self.manners, [MANNERS.index("approaching"), MANNERS.index("receding")]
        walking, manner[directed] = manner[directed].sum(), 0
        manner[MANNERS.index(direction(name))] += walking
        falls, lies = manner[MANNERS.index("falling")], manner[MANNERS.index("lying")]
        # Whoever has just fallen is lying too, so neither speaks against the other.
        against = against * (1 - (falls + lies) * self.moves("falling")) * (1 - falls * self.moves("lying"))
        of_two = float(neighbours @ self.of_two)
        against = against * (1 + (EXCLUSIVE_WEIGHT - 1) * of_two * self.of_two)
        # "A brawl" and "violence" are no word of the vocabulary, but nothing in it is nearer than a fight or its parts.
        is_loose = of_two > LOOSE_OF_TWO and (closest in self._parts or bool(nearest[closest] < LOOSE))
        parts = [
            each
            for activity, each in self._parts.items()
            if cases[activity] or (is_loose and (closest == activity or each[closest]))
        ]
        against = against * ~np.any(parts, axis=0)
        # Nor does an activity speak against its parts: a kick may be part of a fight.
        against[[activity for activity, each in self._parts.items() if each[closest]]] = 0
        own = self.scored(None if describes else texts, vectors)
        vectors, weights = self._supported(own, cases & (nearest < IDENTICAL), parts, manner)
        both = np.stack([against * self._for_actors(closest, wordings[0], kinds, describes), against])
        return Meaning(vectors, weights, manner, both, kinds, of_two, describes, grammar.general, bool(parts))

    def _for_actors(self, closest: int, words: frozenset[str], kinds: Flags, describes: bool) -> Vector:
        """Returns the share of its weight against a phrase that each rival keeps when the subject is an actor."""
        # The tracker has settled that a van is a vehicle, so the road around it says nothing against that.
        if describes and not kinds[KINDS.index("other")]:
            return np.asarray(self.kinds[:, kinds].any(axis=1), np.float32)
        is_posture = bool(self._is_posture[closest]) and words == self._words[closest]
        return np.where(self._of_limbs & is_posture, BESIDE_POSTURE, 1).astype(np.float32)

    def _supported(self, own: Vector, cases: Flags, parts: list[Flags], manner: Vector) -> tuple[Vector, Vector]:
        """Returns a phrase's vectors followed by those of the rivals that count for it, and their `Meaning.weights`.

        Its cases always count. The parts of an activity, and the manner that one picture of it looks like, count only
        for actors, since they need the cues of one.
        """
        looks = sum(manner[MANNERS.index(cued)] * self.moves(seen) for cued, seen in LOOKS_LIKE.items())
        others = [LOOKS_WEIGHT * looks, *(PARTS_WEIGHT * each / each.sum() for each in parts)]
        support = np.stack([functools.reduce(np.maximum, others, CASE_WEIGHT * cases), CASE_WEIGHT * cases])
        counted = support[0] > MIN_SUPPORT
        weights = np.log(np.hstack([np.ones((2, len(own))), support[:, counted] + 1e-30]), dtype=np.float32)
        return np.concatenate([own, self.scored_rivals[counted]]), weights

    def _kinds(self, grammar: Grammar, nearest: Vector) -> NDArray[np.bool_]:
        """Returns the kinds that a phrase can be said of: those that it names, or else those of its nearest rivals."""
        if grammar.subject_or_object:
            return np.array([kind in (grammar.subject_or_object, "person") for kind in KINDS])
        if grammar.subject:
            return np.array([kind == grammar.subject for kind in KINDS])
        kinds = np.asarray(self.kinds[nearest > max(nearest.max() - AS_NEAR, RELATED)].any(axis=0))
        if grammar.verb_first:
            return np.asarray(kinds | np.array([kind == "person" for kind in KINDS]))
        return kinds if nearest.max() > SIMILAR else np.ones(len(KINDS), np.bool_)

    def embed_plainly(self, texts: Sequence[str]) -> Vector:
        sentences = [sentence for text in texts for sentence in (text, _caption(text))]
        return unit(self._embed_sentences(sentences).reshape(len(texts), 2, -1).mean(axis=1))


def _kinds_of(text: str, things: dict[str, str], of_vehicles: frozenset[str]) -> set[str]:
    if text in things:
        return {things[text]}
    grammar = parse(text)
    vehicle = {"vehicle"} if text in of_vehicles else set()
    return {"person", *vehicle} if grammar.verb_first else vehicle or {grammar.subject or "other"}


@functools.cache
def _generality() -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Returns which rivals say no more than a kind, and which are one noun."""
    texts = [*rivals().actions, *rivals().things]
    general = [parse(text).general or text == FITS_ANYONE for text in texts]
    return np.array(general), np.array([parse(text).plain for text in texts])


def _caption(text: str) -> str:
    first = text.split()[0]
    return f"a photo of a person {text}." if first.endswith("ing") and "thing" not in first else f"a photo of {text}."
