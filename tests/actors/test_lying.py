"""People who lie where the detector does not know them upright."""

import pytest

from tests.actors.world import Figure, Street, going

BODY = Figure(0.5, height=0.1, width=0.3, score=0, turned_score=0.95)


def test_someone_who_lies_there_from_the_start_appears_and_stays():
    street = Street().watch(lambda time: [BODY], 60)
    ((appeared,), (gone,)) = street.of("appeared"), street.of("gone")
    assert (appeared["kind"], gone["kind"]) == ("person", "person") and appeared["at"] < 3 and gone["end"] > 59
    assert appeared["box"] == pytest.approx(BODY.box, abs=0.01)


@pytest.mark.parametrize(
    "thing", [BODY._replace(turned_score=0.65), BODY._replace(word="dog"), BODY._replace(height=0.4, width=0.1)]
)
def test_what_the_views_do_not_agree_to_be_a_lying_person_does_not_appear(thing):
    assert Street().watch(lambda time: [thing], 20).events == []


def test_an_empty_scene_is_searched_once():
    assert len(Street().watch(lambda time: [], 120).turned_looks) == 2


def test_someone_who_lay_down_in_the_dark_appears_when_the_light_comes_on():
    street = Street().watch(lambda time: [BODY] * (time > 10), 30, light=lambda time: 0 if 5 < time < 20 else 1)
    assert [20 < event["at"] < 24 for event in street.of("appeared") if event["kind"] == "person"] == [True]


@pytest.mark.parametrize("still_there", [True, False])
def test_after_a_break_someone_whom_no_view_shows_is_known_by_their_pixels(still_there):
    def script(time):
        body = BODY._replace(score=0.99 * (time < 7), turned_score=0)
        return going(time, (1, 0.1), (5, 0.5)) or [body] * (time > 5 and (time < 20 or still_there))

    street = Street().watch(script, 15, flush=False).watch(script, 40, since=22)
    assert [round(event["at"]) for event in street.of("appeared")][1:] == [22] * still_there
    assert street.of("gone")[-1]["end"] == pytest.approx(40 if still_there else 15, abs=0.5)
