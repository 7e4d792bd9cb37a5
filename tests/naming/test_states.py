"""States in a painted room, through the real pipeline and namer, with a toy in place of the encoder."""

import os
import random

import cv2
import numpy as np
import pytest

from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.events import as_map
from sensor.naming import registry
from sensor.naming.contracts import Labeler
from sensor.naming.jobs import LiveJob
from sensor.naming.namer import Namer
from sensor.naming.scorers.image_text import ImageTextScorer, Scale
from tests.actors.world import Street, going
from tests.naming.toy_labeler import WIDTH, embed_sentences
from tests.proposals.world import ROOM, filmed, room

ZONE = [[0.4, 0.3], [0.6, 0.3], [0.6, 0.8], [0.4, 0.8]]
INSIDE = np.s_[54:144, 128:192]


def with_zone(content):
    picture = ROOM.copy()
    picture[INSIDE] = content
    return picture


CLOSED, OPEN, ODD = (with_zone(cv2.resize(room(seed)[:, :180], (64, 90))) for seed in (2, 3, 4))
RED, BLUE = with_zone((200, 60, 60)), with_zone((60, 60, 200))


class Toy:
    """To it, red is "rightwards" and blue "leftwards". Anything else is like nothing that it has seen."""

    provider, calls = "a toy", 0

    def __init__(self, settings):
        pass

    def observe(self, subject, is_promising):
        Toy.calls += 1
        red, _, blue = subject.picture.mean(axis=(0, 1))
        vector = np.zeros(WIDTH, np.float32)
        vector[0] = np.sign(red - blue) * (abs(red - blue) > 100)
        return vector


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    labeler = Labeler(Toy, lambda settings: ImageTextScorer("toy/1", embed_sentences, Scale(20)))
    monkeypatch.setitem(registry.LABELERS, "toy", labeler)
    monkeypatch.setattr(Toy, "calls", 0)


class Garage:
    def __init__(self, folder, **values):
        self._folder, self.street, self.events, self.now = folder, Street(), [], 0.0
        self.namer = Namer(Settings(actions=[], labeler="toy"))
        self.teach(**values)

    def teach(self, zones={"door": ZONE}, **values):  # noqa: B006
        """Each value is a picture, a phrase or None. Without any value, what was taught last is read again."""
        if values:
            self._values = {name: self._examples(name, example) for name, example in values.items()}
        camera = {"zones": zones, "states": {"gate": {"zone": "door", "values": self._values}}}
        settings = Settings(actions=[], labeler="toy", cameras={"door": camera})
        self.namer.configure(settings)
        self.street.pipeline.configure(settings)

    def _examples(self, name, example):
        if not isinstance(example, np.ndarray):
            return [example] if example else []
        cv2.imwrite(str(path := self._folder / f"{name}.png"), cv2.resize(filmed(example, 5)[..., ::-1], (800, 600)))
        return [str(path)]

    def watch(self, seconds, picture, people=lambda time: [], light=lambda time: 1, hurry=False, flush=False):
        """Returns the values that were told of. Times count from the start of this call."""
        since, base = self.now, picture if callable(picture) else lambda time: picture
        self.now, self.street.jobs = since + seconds, []
        script, base, light = (lambda time, each=each: each(time - since) for each in (people, base, light))
        self.street.watch(script, self.now, since, base, light, flush)
        told = [as_map(state) for job in self.street.jobs for state in self.namer.name(job, hurry).states]
        self.events += told
        return [event["value"] for event in told]


@pytest.fixture
def garage(tmp_path):
    garage = Garage(tmp_path, closed=CLOSED, open=OPEN)
    assert garage.watch(3, CLOSED) == ["closed"]
    return garage


def test_a_change_is_told_once_with_its_time_and_place_and_needs_no_model(garage):
    assert garage.watch(5, OPEN) == ["open"]
    event = garage.events[-1]
    assert (event["name"], event["camera"], event["source"]) == ("gate", "door", "door.mp4")
    assert (event["zones"], event["box"]) == (["door"], [0.4, 0.3, 0.6, 0.8])
    assert 3 <= event["start"] < 3.6 and event["at"] < 5
    assert Toy.calls == 0


def test_a_picture_that_fits_none_is_unknown_unless_it_soon_passes(garage):
    assert garage.watch(2.5, ODD) + garage.watch(3, CLOSED) == []
    assert garage.watch(6, ODD) + garage.watch(2, OPEN) == ["unknown", "open"]


def test_the_value_holds_while_someone_stands_in_front(garage):
    def visitor(time):
        return going(time, (0, 0), (2, 0.5), (14, 0.5), (16, 1), width=0.25, height=0.7, feet=0.9)

    assert garage.watch(14, lambda time: CLOSED if time < 5 else OPEN, visitor) == []
    assert garage.watch(5, OPEN, lambda time: visitor(time + 14)) == ["open"]
    assert Toy.calls == 0


def test_daylight_examples_serve_in_dim_light_and_night_mode_but_not_in_the_dark(garage):
    def grey(picture):
        return picture.mean(axis=2, keepdims=True).repeat(3, axis=2)

    assert garage.watch(6, CLOSED, light=lambda time: 0.35) + garage.watch(6, grey(CLOSED)) == []
    assert garage.watch(3, grey(OPEN)) == ["open"]
    assert garage.watch(15, OPEN, light=lambda time: 0.02) == ["unknown"]  # once the view counts as covered


@pytest.mark.parametrize("off", [0.5, 0.02])
def test_a_lamp_is_told_by_its_light_alone(tmp_path, off):
    garage = Garage(tmp_path, on=CLOSED, off=CLOSED * off)
    assert garage.watch(9, CLOSED, light=lambda time: off if 3 < time < 6 else 1) == ["on", "off", "on"]


def test_what_lies_outside_the_polygon_does_not_count(tmp_path):
    garage, beside = Garage(tmp_path, closed=CLOSED), CLOSED.copy()
    garage.teach({"door": [[0.4, 0.3], [1, 0.3], [1, 0.35], [0.6, 0.35], [0.6, 0.8], [0.4, 0.8]]})
    beside[75:, 220:] = room(7)[75:, 220:] / 3
    assert garage.watch(3, CLOSED) + garage.watch(6, beside) == ["closed"]


@pytest.mark.parametrize(("more", "counts"), [({}, True), ({"sky": [[0, 0], [1, 0], [1, 0.1]]}, False)])
def test_a_zone_that_only_serves_a_state_leaves_the_rest_of_the_picture_watched(more, counts):
    street = Street(zones={"door": ZONE, **more}, states={"gate": {"zone": "door", "values": {"open": []}}})
    street.watch(lambda time: going(time, (1, 0), (5, 0.3)), 6)
    subjects = [each for job in street.jobs if isinstance(job, LiveJob) for each in job.subjects]
    assert bool(street.of("closed")) == counts and {each.counts for each in subjects} == {counts}


def test_a_rough_crop_of_the_zone_serves_as_an_example(tmp_path):
    garage = Garage(tmp_path, closed=CLOSED[40:150, 125:205], open=OPEN[58:160, 115:190])
    assert garage.watch(3, CLOSED) + garage.watch(3, OPEN) == ["closed", "open"]


def test_phrases_cost_one_observation_for_each_change_and_little_else(tmp_path):
    garage = Garage(tmp_path, red="rightwards", blue="leftwards")
    assert garage.watch(3, RED) + garage.watch(40, BLUE) == ["red", "blue"]
    assert Toy.calls == 2
    assert sum(bool(job.zones) for job in garage.street.jobs if isinstance(job, LiveJob)) < 8
    assert garage.watch(6, ODD) == ["unknown"]


def test_a_zone_that_never_rests_is_named_all_the_same(tmp_path):
    garage = Garage(tmp_path, red="rightwards", blue="leftwards")
    flicker = random.Random(0)
    assert garage.watch(13, RED, light=lambda time: flicker.choice([0.75, 0.85, 1, 1.1, 1.25])) == ["red"]
    assert Toy.calls <= 4


def test_a_namer_that_is_behind_names_the_zone_later(tmp_path):
    garage = Garage(tmp_path, red="rightwards", blue="leftwards")
    assert garage.watch(2, RED, hurry=True) + garage.watch(3, BLUE, hurry=True) == ["red"]
    assert garage.watch(8, BLUE, hurry=True) == ["blue"] and garage.events[-1]["start"] < 3


def test_it_is_told_again_in_a_new_stream_and_after_teaching_but_not_after_any_reload(garage, tmp_path):
    garage.teach()
    assert garage.watch(3, CLOSED) == []
    garage.teach(closed=CLOSED, open=OPEN, odd=ODD)
    assert garage.watch(3, CLOSED) == ["closed"] and garage.events[-1]["start"] == garage.events[0]["start"]
    os.utime(tmp_path / "closed.png", (0, 0))
    garage.teach()
    assert garage.watch(3, CLOSED, flush=True) + garage.watch(3, CLOSED) == ["closed", "closed"]
    assert garage.events[-1]["start"] >= 12


def test_a_state_without_examples_or_without_its_zone_is_unknown(garage):
    garage.teach(closed=None, open=None)
    assert garage.watch(2, CLOSED) == ["unknown"]
    garage.teach(closed=CLOSED, open=None)
    assert garage.watch(2, CLOSED) + garage.watch(6, OPEN) + garage.watch(2, CLOSED) == ["closed", "unknown", "closed"]
    garage.teach({})
    assert garage.watch(2, CLOSED) == ["unknown"] and "box" not in garage.events[-1]


@pytest.mark.parametrize("seed", range(3))
def test_whatever_came_before_a_zone_at_rest_ends_with_its_value_and_none_is_told_twice(garage, seed):
    chance, pictures = random.Random(seed), {"closed": CLOSED, "open": OPEN, "unknown": ODD}
    for _ in range(8):
        value, seconds = chance.choice(list(pictures)), chance.choice([0.3, 0.8, 2, 6])
        garage.watch(seconds, pictures[value])
        assert seconds < 6 or garage.events[-1]["value"] == value
    for before, after in zip(garage.events, garage.events[1:], strict=False):
        assert before["value"] != after["value"] and before["start"] < after["start"] <= after["at"]


@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), (b"", "no picture"), (b"text", "no picture")])
def test_a_bad_picture_is_refused_by_its_name_and_the_old_examples_stay(garage, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(InputError, match=f"state gate: .*example bad.jpg.*{cause}"):
        garage.teach(open=str(tmp_path / "bad.jpg"))
    assert garage.watch(3, OPEN) == ["open"]


def test_a_lost_picture_of_the_consoles_does_not_keep_the_sensor_from_starting(tmp_path, caplog):
    assert Garage(tmp_path, closed=CLOSED, open=f"taught:{'0' * 16}").watch(3, CLOSED) == ["closed"]
    assert "cannot read the example" in caplog.text
