"""Finds a negation in a phrase. The labelers overlook one, so "without a helmet" would find helmets."""

import re
from collections.abc import Iterable

from sensor.core.errors import InputError

_APOSTROPHES = dict.fromkeys(map(ord, "\u2018\u2019\u00b4`"), "'")
_GEAR = r"(helmet|(hard)?hat|mask|vest|glove|goggle|(seat)?belt)"
# These can be missed or lost, so "missing" says nothing of what someone lacks.
_MISSED = r"(step|stair|rung|chair|person|child(?! seat)|bus|train|ball|shot|catch)s?\b"
_NEGATION = re.compile(
    r"\b(no|not|never|none|nobody|noone|nothing|neither|nor|cannot|without|w/o(ut)?|except|lack(s|ing)?|absen(t|ce)"
    r"|\w+n't|(is|are|was|were|do|does|did|has|have|ca|wo)nt|devoid of|anything but"
    r"|(fail|refus|neglect|forg[eo]tt?)(s|es|ed|en|ing)? to|other than|instead of"
    rf"|{_GEAR}-?less|no{_GEAR}s?|missing(?! (a |the )?(last |first |top |bottom )?{_MISSED}))\b"
)
_PLACE = r"(sign|notice|symbol|zone|area|bay|lane|line|tape)s?\b"
# Names of things that can be seen, which only hold such a word.
_NAME = re.compile(
    rf"\b(an?|the) (no|do[ -]not|don't)([ -][\w']+){{1,3}}? {_PLACE}"  # "a no left turn sign"
    rf"|\bno(-\w+)+ {_PLACE}"
    rf"|\b(no[ -](entry|parking|smoking|stopping|trespassing)|do[ -]not[ -](enter|cross|disturb)) {_PLACE}"
    r"|\b(saying|says|reading|reads|marked) [\"'“][^\"“”]+[\"'”]"
    rf"|[\"'“](no|do not|don't) [\w ]+[\"'”] {_PLACE}"
    r"|\bno(\. ?| )\d"  # "gate no. 3"
    r"|\bno-look\b|\bno man's land\b|\bforget-me-not\b|\babsent-minded|\bhead no$"
)
# A note that only sets an action apart from a similar one, as in "skiing (not slalom)". The action itself is found.
_NOTE = re.compile(r"^(\w+ing\b.*) \(not (?!\w+ing \w)[\w ]+\)$")


def negation_in(wordings: Iterable[str]) -> str | None:
    """The cause and the remedy, for the first of the wordings that has a negation."""
    for wording in wordings:
        # A data set's classes are often written as no_helmet or NoHelmet.
        words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", wording).lower().translate(_APOSTROPHES)
        if found := _NEGATION.search(_NAME.sub(" ", _NOTE.sub(r"\1", words))):
            return (
                f"'{wording}' has a negation ('{found[0]}'), which the model overlooks, so it would find the opposite; "
                "say what is seen instead, as in 'an empty chair', or give a rule the phrase without its negation, "
                'as in not_actions = ["wearing a hard hat"]'
            )
    return None


def refuse_negations(wordings: Iterable[str], origin: str) -> None:
    if fault := negation_in(wordings):
        raise InputError(f"{origin}: {fault}")
