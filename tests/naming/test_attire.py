"""Which phrases are about attire, and when an actor is known not to show one."""

import numpy as np
import pytest

from sensor.config.loading import load_settings
from sensor.config.phrases import Phrase
from sensor.naming.absences import Absences
from sensor.naming.cues.switches import ATTIRE, Needs
from sensor.naming.decider import Decider, Verdict
from sensor.naming.namer import Namer
from sensor.naming.observations import SubjectType
from sensor.naming.scorers.grammar import attire_in
from sensor.naming.subjects import Subject
from sensor.naming.visibility import GREY, Visibility, portrait_of, visibility_of

CLEAR, UNSEEN = Visibility(True, True, True), Visibility()
PICTURE = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
STANDING = [0.4, 0.3, 0.5, 0.8]


@pytest.mark.parametrize(
    ("wording", "sentence"),
    [
        ("Wearing a hard hat", "person wearing a hard hat"),
        ("someone who is wearing running shoes", "person wearing running shoes"),
        ("a man in black", "man wearing black"),
        ("a red jacket", "person wearing a red jacket"),
        ("carrying a backpack", "person carrying a backpack"),
        ("a woman with a backpack", "woman with a backpack"),
        ("a woman with an umbrella", None),
        *((each, None) for each in ("a person in the kitchen", "a backpack", "carrying a box", "putting on a hat")),
        *((each, None) for each in ("a dog wearing a coat", "a man in a coat running", "a man with a child", "7 8")),
    ],
)
def test_which_wordings_are_about_attire(wording, sentence):
    found = attire_in(wording)
    assert (found and " ".join(found)) == sentence


@pytest.mark.parametrize(
    ("picture", "box", "other", "seen"),
    [
        (PICTURE, STANDING, None, CLEAR),
        (PICTURE, [0.4, 0.3, 0.45, 0.45], None, UNSEEN),
        (PICTURE, [0.4, 0, 0.5, 0.5], None, UNSEEN),
        (PICTURE, [0.93, 0.3, 1.02, 0.8], None, UNSEEN),
        (PICTURE, [0.4, 0.5, 0.55, 1], None, Visibility(True, False, True)),
        (PICTURE, [0.4, 0.8, 0.6, 1], None, UNSEEN),
        (PICTURE // 6, STANDING, None, UNSEEN),
        (PICTURE[..., [0, 0, 0]], STANDING, None, Visibility(True, True, False)),
        (PICTURE, STANDING, [0.44, 0.35, 0.56, 0.9], UNSEEN),
        (PICTURE, STANDING, [0.44, 0.25, 0.54, 0.7], CLEAR),
    ],
    ids=["whole", "small", "headless", "half", "no feet", "only a head", "dark", "grey", "behind", "in front"],
)
def test_what_can_be_made_out(picture, box, other, seen):
    assert visibility_of(picture, np.array(box), [np.array(each) for each in (box, other) if each]) == seen


def test_a_portrait_is_square_wherever_the_box_is():
    for corner, size in np.random.default_rng(1).uniform([[-0.3], [0]], 1.2, (200, 2, 2)):
        height, width, _ = portrait_of(
            PICTURE, np.concatenate([corner, corner + size]), [np.array(STANDING)], 2.0
        ).shape
        assert 0 < height == width <= 224


def test_a_portrait_leaves_out_the_surroundings_and_whoever_stands_in_front():
    def shown(*others):
        return (portrait_of(PICTURE, np.array(STANDING), list(np.array([STANDING, *others])), 1.0) != GREY).mean()

    assert shown() == shown([0.45, 0.2, 0.6, 0.7]) == pytest.approx(0.35, abs=0.02)
    assert shown([0.45, 0.2, 0.6, 0.9]) == pytest.approx(shown() / 2, abs=0.01)


def absent_after(scores, seen=CLEAR, phrase="wearing a hat", gap=0.5):
    """Returns for each observation whether the phrase is then known to be absent."""
    decider, absences, result = Decider((Phrase(name=phrase),), np.array([0.3]), Needs.unknown(1)), Absences(), []
    for index, score in enumerate(np.array(scores)[:, None]):
        visibility = seen[index] if isinstance(seen, list) else seen
        subject = Subject(SubjectType.ACTOR, "a", index * gap, [], None, visibility=visibility)
        absences.update([phrase.upper()], subject, score, Verdict("a", score, [None], score), decider)
        result.append(phrase in absences.absent)
    return result


def test_absence_needs_three_clearly_low_scores_over_a_second():
    assert absent_after([0.01] * 3) == [False, False, True]
    assert not any(absent_after([0.01] * 4, gap=0.25) + absent_after([0.01, 0.01, 0.2] * 3) + absent_after([0.1] * 9))


def test_not_knowing_neither_begins_an_absence_nor_ends_it():
    assert not any(absent_after([0.01] * 9, UNSEEN) + absent_after([0.0] * 9))
    assert not any(absent_after([0.01] * 9, Visibility(True, False, True), "wearing boots"))
    assert not any(absent_after([0.01] * 9, Visibility(True, True, False), "wearing an orange vest"))
    assert absent_after([0.01] * 3 + [0.2] * 3, [CLEAR] * 3 + [UNSEEN] * 3)[-1]


def test_a_name_ends_an_absence_and_the_next_takes_longer():
    assert absent_after([0.01] * 3 + [0.9] + [0.01] * 11)[2:] == [True] + [False] * 11 + [True]


@pytest.mark.usefixtures("store")
@pytest.mark.parametrize("cameras", [[], ["Gate"]])
def test_a_rule_switches_on_portraits_at_a_camera_that_has_no_settings(cameras):
    rules = {"bare": {"cameras": cameras, "not_actions": ["wearing a hard hat"]}}
    assert ATTIRE in Namer(load_settings(None, {"actions": ["walking"], "rules": rules})).watched.at("gate")
