import numpy as np
import pytest

from sensor.actors.cues import Cues
from sensor.config.loading import load_settings
from sensor.config.phrases import Phrase
from sensor.naming.cues.priors import MANNERS, fits_of
from sensor.naming.encoders.siglip import open_scorer
from sensor.naming.jobs import LiveJob
from sensor.naming.observations import FIELDS, SubjectType
from tests.actors.world import RED, Figure, Street


def fit(manner, cues, in_company=False):
    row = np.zeros(1, FIELDS)
    row["cues"], row["in_company"] = cues, in_company
    return fits_of(row)[0, [*MANNERS, "two", "struggle"].index(manner)]


def test_coming_up_again_speaks_against_a_fall_unless_the_drop_was_deep():
    def falling(drop, plunge):
        return fit("falling", Cues(drop, 0.3, plunge, 1.2, 0.3))

    assert falling(0.35, 0.42) < falling(0.35, 0.35) - 2
    assert falling(0.7, 0.8) == falling(0.7, 0.7)


def test_a_fall_needs_someone_who_stood_or_lay_before():
    def falling(before, in_company=False):
        return fit("falling", Cues(0.5, 0.3, 0.5, 1.3, 0.3, ratio_before=before), in_company)

    assert falling(0.35) == falling(0.35, in_company=True) == falling(3.0) == falling(np.nan) > falling(0.95) + 2
    assert falling(0.65) > falling(0.65, in_company=True) + 1


def test_what_is_vigorous_changes_its_outline_whether_or_not_it_goes_anywhere():
    def vigorous(pace, flailing):
        return fit("vigorous", Cues(0.0, pace, 0.0, 0.7, flailing))

    assert vigorous(0.05, 0.4) == vigorous(0.5, 0.4) > vigorous(0.5, 0.05) + 2


def test_two_who_touch_tell_less_in_a_crowd_and_passers_by_do_not_struggle():
    def beside_another(column, **cues):
        return fit(column, Cues(flailing=0.5, **cues), in_company=True)

    assert beside_another("two", crowd=2) == beside_another("two") > beside_another("two", crowd=15) + 2
    assert beside_another("struggle", width_ratio=0.7) > beside_another("struggle", width_ratio=0.33) + 2


def test_a_phrases_meaning_switches_its_cues_on(store):
    scorer = open_scorer(load_settings())
    expected = {
        "someone collapses": {"drop"},
        "lying on the ground": {"drop"},
        "riding a bike": {"riding"},
        "people fighting": {"company"},
        "giving a high five": {"company"},
        "kicking a ball": set(),
        "moving closer": {"growth"},
        "carrying a ladder": set(),
        "a delivery van": set(),
    }
    assert {text: scorer.prepare((Phrase(name=text),)).cues - {"limbs"} for text in expected} == expected
    assert ["limbs" in scorer.prepare((Phrase(name=text),)).cues for text in ("waving", "a delivery van")] == [
        True,
        False,
    ]


def offered(script, cues):
    street = Street()
    street.pipeline.watch_for(frozenset(cues))
    return [each for job in street.watch(script, 7).jobs if isinstance(job, LiveJob) for each in job.subjects]


@pytest.mark.parametrize("cues", [[], ["drop"]])
def test_a_fall_is_fleeting_only_if_a_phrase_needs_it(cues):
    def falls(time):
        down = np.clip((time - 4) / 0.7, 0, 1)
        return [Figure(0.2 + min(time, 4) / 15, height=0.4 - 0.28 * down, width=0.08 + 0.14 * down)] if time > 1 else []

    assert any(each.haste.fleeting for each in offered(falls, cues)) == bool(cues)


@pytest.mark.parametrize("cues", [[], ["company"]])
def test_two_who_stand_together_are_a_pair_only_if_a_phrase_needs_it(cues):
    def meet(time):
        way = 0.1 * min(time, 3)
        return [Figure(0.1 + way), Figure(0.79 - way, colour=RED), Figure(0.9 - way / 4)] if time > 1 else []

    pairs = [each for each in offered(meet, cues) if each.type == SubjectType.PAIR]
    assert len({each.id for each in pairs}) == len(cues)
    assert all(each.box == pytest.approx((0.36, 0.4, 0.53, 0.8), abs=0.05) for each in pairs[-1:])


def test_a_car_whose_box_sinks_is_no_fall():
    def sinks(time):
        down = np.clip((time - 4) / 0.7, 0, 1)
        return [Figure(0.2 + time / 15, height=0.4 - 0.25 * down, width=0.2, word="car")] if time > 1 else []

    subjects = offered(sinks, ["drop"])
    assert any(each.cues.is_dropping for each in subjects) and not any(each.haste.fleeting for each in subjects)


def test_someone_who_has_risen_is_shown_as_they_were_before():
    def rises(time):
        up = np.clip((time - 4) / 0.7, 0, 1)
        return [Figure(0.2 + min(time, 3) / 15, height=0.25 + 0.2 * up, width=0.1)] if time > 1 else []

    subjects = offered(rises, ["drop"])
    low, risen = [each for each in subjects if each.time < 4][-1], [each for each in subjects if each.cues.has_risen]
    assert risen and all(each.box[3] - each.box[1] > 0.3 for each in risen)
    assert len(risen[0].picture) == pytest.approx(len(low.picture), abs=3)
