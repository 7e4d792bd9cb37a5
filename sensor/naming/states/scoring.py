"""Says which value of a state fits a picture of its zone. Each function returns None if none clearly does."""

from collections.abc import Mapping

from sensor.core.steps import Vector
from sensor.naming.states.examples import Embed, TaughtState
from sensor.naming.states.pattern import Pattern

# The agreement of edges, from 0 to 1:
SAME_EDGES = 0.7  # from which an example fits
SAME_EDGES_HIDDEN = 0.8  # the same while someone is in front, who could otherwise pass for a value
EDGE_NOISE = 0.03  # is added to each disagreement, so that two small ones count as equal
CLEARLY = 2.0  # times as far off as the best value, that the next must be

SAME_COLOURS = 12.0  # levels of 255, within which an example has the same light too

# The cosines of the encoder's vectors, each with the lead that the best value needs:
LIKE_PICTURE, PICTURE_LEAD = 0.85, 0.05
LIKE_PHRASE, PHRASE_LEAD = 0.04, 0.01


def by_pattern(taught: TaughtState, seen: Pattern, hidden: bool) -> str | None:
    """Goes by edges. Colours decide in the dark, and between values with the same edges, such as a lamp's."""
    patterns = {value: [one for each in own for one in each.patterns] for value, own in taught.pictures.items()}
    if not seen.is_dark:
        agreements = {value: max(each.agreement(seen) for each in own) for value, own in patterns.items()}
        if max(agreements.values()) < (SAME_EDGES_HIDDEN if hidden else SAME_EDGES):
            return None
        nearest = _nearest({value: 1 + EDGE_NOISE - agreement for value, agreement in agreements.items()})
        if len(nearest) == 1:
            return nearest[0]
        patterns = {value: patterns[value] for value in nearest}
    if hidden:
        return None
    distances = {value: min(each.colour_distance(seen) for each in own) for value, own in patterns.items()}
    nearest = _nearest(distances)
    return nearest[0] if len(nearest) == 1 and distances[nearest[0]] < SAME_COLOURS else None


def has_use_for_encoder(taught: TaughtState) -> bool:
    """One value's pictures are not enough: to the encoder, a door is much the same whether open or closed."""
    return bool(taught.phrases) or len(taught.pictures) > 1


def by_vector(taught: TaughtState, vector: Vector, embed: Embed) -> str | None:
    """Goes by what the encoder sees, which carries over to another car in the same place. Pictures come first."""
    pictured = taught.pictures if len(taught.pictures) > 1 else {}
    likeness = {value: max((each.vectors(embed) @ vector).max() for each in own) for value, own in pictured.items()}
    fits = {value: (own @ vector[: own.shape[1]]).max() for value, own in taught.phrases.items()}
    unrivalled = LIKE_PHRASE * (len(fits) == 1)  # a phrase that has no other to beat must fit twice as well
    return _leader(likeness, LIKE_PICTURE, PICTURE_LEAD) or _leader(fits, LIKE_PHRASE + unrivalled, PHRASE_LEAD)


def _nearest(distances: Mapping[str, float]) -> list[str]:
    """Returns the nearest value, and all that are not clearly further."""
    return [value for value, distance in distances.items() if distance <= CLEARLY * min(distances.values())]


def _leader(scores: Mapping[str, float], least: float, lead: float) -> str | None:
    best = [value for value, score in scores.items() if score > max(scores.values()) - lead]
    return best[0] if len(best) == 1 and scores[best[0]] >= least else None
