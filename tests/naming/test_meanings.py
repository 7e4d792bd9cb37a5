import pytest

from sensor.config.loading import load_settings
from sensor.config.phrases import Phrase
from sensor.naming.cues.priors import MANNERS
from sensor.naming.encoders.siglip import open_scorer
from sensor.naming.observations import KINDS


@pytest.fixture(scope="module")
def meaning(store):
    meanings = open_scorer(load_settings())._meanings
    return lambda text: meanings.of((Phrase(name=text),))[0]


@pytest.mark.parametrize(
    ("text", "kinds", "describes"),
    [
        ("falling down", {"person"}, False),
        ("walking a dog", {"person"}, False),
        ("someone falls", {"person"}, False),
        ("people fighting", {"person"}, False),
        ("driving a car", {"person", "vehicle"}, False),
        ("a dog running", {"animal"}, False),
        ("a barking dog", {"animal"}, False),
        ("horse riding", {"animal", "person"}, False),
        ("package theft", {"bag", "person"}, False),
        ("a fall", {"person"}, False),
        ("people in a fight", {"person"}, False),
        ("a person on a ladder", {"person"}, False),
        ("a woman", {"person"}, True),
        ("a person", {"person"}, True),
        ("a man in a red coat", {"person"}, True),
        ("a police dog", {"animal"}, True),
        ("a delivery van", {"vehicle"}, True),
        ("smoke", {"other"}, True),
    ],
)
def test_who_a_phrase_can_be_said_of(meaning, text, kinds, describes):
    found = meaning(text)
    assert ({kind for kind, can in zip(KINDS, found.kinds, strict=True) if can}, found.describes) == (kinds, describes)


@pytest.mark.parametrize(
    ("text", "manner"),
    [
        ("taking a tumble", "falling"),
        ("a person collapses", "falling"),
        ("someone has a fall", "falling"),
        ("passed out on the floor", "lying"),
        ("running fast", "running"),
        ("cycling", "riding"),
        ("moving closer", "approaching"),
        ("walking towards me", "approaching"),
        ("approaching the robot", "approaching"),
        ("moving away from the robot", "receding"),
        ("coming home", "steady"),
    ],
)
def test_a_wording_outside_the_vocabulary_moves_like_its_meaning(meaning, text, manner):
    assert MANNERS[meaning(text).manner.argmax()] == manner


def test_another_word_for_an_activity_must_last_as_long(meaning):
    for text in ("fighting", "violence", "a brawl", "beating someone up"):
        assert meaning(text).lasts and meaning(text).of_two > 0.7, text
    assert not meaning("kicking someone").lasts
