"""Proposals that no actor explains, so that the whole view is named."""

import shutil
from contextlib import closing
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from msgspec.structs import replace as changed

from sensor.actors.cues import Cues
from sensor.capture.recording import Recording
from sensor.config.loading import load_settings
from sensor.core.events import as_map
from sensor.core.steps import Step, StepFormat
from sensor.features.backbone import Features
from sensor.inference.runtime import Runtime
from sensor.inference.siglip import ImageTower
from sensor.naming.encoders.siglip import MOTION_WIDTH, open_scorer
from sensor.naming.jobs import FinalJob, LiveJob
from sensor.naming.namer import Namer
from sensor.naming.observation_log import ObservationLog
from sensor.naming.observations import FIELDS, SubjectType, joined, view_kind_bits
from sensor.naming.subjects import ActorCutter, Subject
from sensor.pipeline.camera import Models, Pipeline
from sensor.proposals.proposer import CloseDecision, Interest, StartDecision
from tests.actors.world import Street, going
from tests.support.figures import STEP

TALKING = "talking in a car"


class OneProposal:
    """A proposer for which the whole stream is one proposal."""

    end, is_sure = None, True

    def look(self, time, picture, sight):
        return Interest()

    def push(self, start, end, feature):
        first, self.end = self.end is None, end
        return [StartDecision(start)] if first else []

    def flush(self):
        return [CloseDecision(0, self.end, 1)]

    def extract(self, windows):
        return [Features(np.zeros(1, np.float32))]


def jobs_of(pictures, camera="car"):
    pipeline = Pipeline(watching(TALKING, detector="none"), camera, "test")
    pipeline._proposer = proposer = OneProposal()
    steps = (Step(n * STEP, (n + 1) * STEP, picture) for n, picture in enumerate(pictures))
    with mock.patch.object(ActorCutter, "subjects", return_value=[]):
        outcomes = [pipeline.push(step, Models(proposer, None)) for step in steps]
    return [job for outcome in [*outcomes, pipeline.flush()] for job in outcome.jobs]


def pictures_of(path):
    with Recording(path) as recording:
        return [step.picture for step in recording.steps(StepFormat())]


def watching(actions, **flags):
    """These tests count SigLIP's pictures, and splice films that would puzzle the video model."""
    labeling = {"video_model": False} | flags.pop("labeling", {})
    return load_settings(flags={"actions": actions, "labeling": labeling, **flags})


@pytest.fixture(scope="module")
def car(carphone):
    return pictures_of(carphone)


@pytest.fixture(scope="module")
def tower(store):
    """One for all tests, with a memory, and a count of the pictures that it was asked for."""
    real, known = ImageTower(store, Runtime.of(load_settings())), {}

    class Counting:
        provider, asked = real.provider, 0

        def embed(self, pictures):
            self.asked += len(pictures)
            for picture in pictures:
                if picture.tobytes() not in known:
                    known[picture.tobytes()] = real.embed([picture])[0]
            return np.stack([known[picture.tobytes()] for picture in pictures])

    with pytest.MonkeyPatch.context() as patch:
        counting = Counting()
        patch.setattr("sensor.naming.encoders.siglip.ImageTower", lambda *_: counting)
        yield counting


def final_name(jobs, actions, **flags):
    with closing(Namer(watching(actions, **flags))) as namer:
        return as_map(namer.name(jobs[-1]).proposal.event)


def as_film(job):
    field = "views" if isinstance(job, FinalJob) else "subjects"
    return replace(job, **{field: [replace(each, hand_held=True) for each in getattr(job, field)]})


def score(event, name):
    return next(label["score"] for label in event["labels"] if label["name"] == name)


def test_it_can_say_no_and_a_score_ignores_the_other_phrases(tower, car):
    jobs = jobs_of(car)
    alone, among = final_name(jobs, "swimming"), final_name(jobs, f"swimming, {TALKING}, cooking")
    assert alone["action"] is None and among["action"] == TALKING
    assert score(alone, "swimming") < 0.01 and score(among, TALKING) > 0.5
    assert score(final_name(jobs, f"swimming, {TALKING}"), TALKING) == pytest.approx(score(among, TALKING), abs=1e-3)
    assert 0 <= among["box"][0] < 0.5 < among["box"][2] <= 1


def test_own_thresholds_and_other_wordings(tower, car):
    jobs = jobs_of(car)
    assert final_name(jobs, f"{TALKING} | 1")["action"] is None
    assert final_name(jobs, TALKING, labeling={"threshold": 1})["action"] is None
    assert final_name(jobs, f"{TALKING} | 1, swimming | 0")["action"] == "swimming"
    assert final_name(jobs, f"swimming | {TALKING}")["action"] == "swimming"


def test_a_long_proposal_is_named_early_and_again_only_when_its_name_changes(tower, car, bikes):
    rider = [pictures_of(bikes)[17]] * 70
    jobs, namer = jobs_of(car * 2 + rider), Namer(watching(f"{TALKING}, riding a bicycle"))
    before = tower.asked
    *updates, labeled = [as_map(named.event) for job in jobs if (named := namer.name(job).proposal)]
    assert [update["action"] for update in updates] == [TALKING, "riding a bicycle"]
    assert updates[0]["at"] < 3 and updates[0]["end"] is None and labeled["type"] == "labeled"
    assert len(jobs) - 1 > len(updates)
    assert tower.asked - before <= 12  # of 27 s


@pytest.mark.parametrize("hurry", [False, True])
def test_a_provisional_name_never_rests_on_one_picture(tower, car, bikes, hurry):
    def names(pictures):
        namer = Namer(watching(TALKING))
        answers = [namer.name(job, hurry).proposal for job in jobs_of(pictures)[:-1]]
        return {answer.event.action for answer in answers if answer}

    rider = pictures_of(bikes)[17]
    street, talking = [rider] * 26, [car[0]] * 26
    assert names(talking) == {TALKING}
    for step in range(len(street)):
        assert names([*street[:step], car[0], *street[step + 1 :]]) == {None}


def test_entering_a_zone_is_told_at_once(tower, car, monkeypatch):
    def look(_, time, picture, sight):
        return Interest(zones=frozenset(["fence"] if 3 < time < 4 else []))

    monkeypatch.setattr(OneProposal, "look", look)
    namer = Namer(watching(TALKING))
    updates = [as_map(named.event) for job in jobs_of(car * 2)[:-1] if (named := namer.name(job).proposal)]
    assert [(update["action"], update["zones"]) for update in updates] == [(TALKING, []), (TALKING, ["fence"])]
    assert updates[1]["at"] < 3 + 2 * STEP


def test_a_hurried_name_looks_twice(tower, car):
    before = tower.asked
    assert Namer(watching(TALKING)).name(jobs_of(car)[-1], hurry=True).proposal.event.action == TALKING
    assert tower.asked - before == 2


def test_phrases_change_while_running_and_differ_by_camera(tower, car):
    namer = Namer(watching("swimming"))
    namer.configure(watching("swimming", cameras={"car": {"actions": [TALKING]}}))
    assert [namer.name(jobs_of(car, camera)[-1]).proposal.event.action for camera in ("car", "pool")] == [TALKING, None]


def test_surroundings_survive_a_restart_and_do_not_erase_the_usual_action(tower, car, tmp_path):
    jobs = jobs_of(car)
    with closing(Namer(watching(TALKING, data_dir=tmp_path))) as namer:
        fresh, *_, settled = (as_map(namer.name(jobs[-1]).proposal.event) for _ in range(30))
    restarted = final_name(jobs, TALKING, data_dir=tmp_path)
    uninterrupted = as_map(namer.name(jobs[-1]).proposal.event)
    assert settled["action"] == TALKING
    assert score(restarted, TALKING) == score(uninterrupted, TALKING)
    assert abs(score(restarted, TALKING) - score(fresh, TALKING)) > 0.01


def test_a_hand_held_film_teaches_no_surroundings(tower, car):
    film, namer = as_film(jobs_of(car)[-1]), Namer(watching(TALKING))
    first, *_, last = (namer.name(film).proposal.event.labels for _ in range(5))
    assert first == last


def test_a_film_is_named_from_its_planned_and_its_provisional_pictures(tower, car, bikes):
    def talking(live_jobs, final_job):
        namer = Namer(watching(TALKING))
        for job in live_jobs:
            namer.name(as_film(replace(job, stream=final_job.stream)))
        return namer.name(as_film(final_job)).proposal.event.labels[0].score

    *talk, talk_ends = jobs_of(car)
    ride_ends = jobs_of([pictures_of(bikes)[17]] * len(car))[-1]
    assert talking(talk, ride_ends) > 0.3 > talking([], ride_ends)
    before = tower.asked
    assert talking([], talk_ends) > 0.7 and tower.asked - before == 4


@pytest.mark.parametrize(("hand_held", "numbers"), [(False, [1, 2]), (True, [2])])
def test_in_a_film_two_looks_from_before_a_cut_cannot_name_what_follows_it(hand_held, numbers):
    log = ObservationLog()
    for number in range(3):
        row, subject = np.zeros(1, FIELDS), Subject(SubjectType.ACTOR, "a", number, [], None, actors=("a",))
        row["number"] = number
        log.add("film", subject, row)
    log.note_offers([subject], 4)
    assert log.of_actors("film", 3, 6, hand_held)["number"].tolist() == numbers


def test_damaged_or_unwritable_surroundings_stop_nothing(tower, car, tmp_path, caplog):
    jobs = jobs_of(car)
    fresh = final_name(jobs, TALKING, data_dir=tmp_path)
    (saved,) = (tmp_path / "scenes").iterdir()
    saved.write_bytes(saved.read_bytes()[:500])
    assert final_name(jobs, TALKING, data_dir=tmp_path)["labels"] == fresh["labels"]
    shutil.rmtree(saved.parent)
    saved.parent.touch()
    assert final_name(jobs, TALKING, data_dir=tmp_path)["action"] == TALKING
    assert "learnt anew" in caplog.text and caplog.text.count("cannot save") == 1


def view_row(scorer, vector, cues=Cues()):  # noqa: B008
    row = np.zeros(1, scorer.dtype)
    row["type"], row["cues"], row["kinds"] = SubjectType.VIEW, cues, view_kind_bits(shows_nobody=False)
    scorer.fill(row, np.pad(vector, (0, MOTION_WIDTH)))
    return row


def test_the_motion_tells_what_stills_cannot(tower, car):
    settings = watching("sitting down, standing up")
    scorer, vector = open_scorer(settings), tower.embed(car[:1])[0]
    down, up = (scorer.score(view_row(scorer, vector, Cues(drop)), settings.phrases(None))[0] for drop in (0.3, -0.3))
    down, up = down / (1 - down), up / (1 - up)
    assert down[0] > 10 * up[0] and up[1] > 10 * down[1]


def test_a_picture_that_fits_nothing_well_names_nothing(tower, car):
    settings = watching("talking")
    scorer, phrases = open_scorer(settings), settings.phrases(None)
    meanings, vector = scorer._meanings, tower.embed(car[:1])[0]
    # Along this direction every phrase fits equally, so the rivals alone cannot tell the two pictures apart.
    texts = np.concatenate([meanings.rivals, meanings.of(phrases)[0].vectors[:, : len(vector)]])
    everything = np.linalg.lstsq(texts, np.ones(len(texts)))[0].astype(np.float32)
    clear, vague = (scorer.score(view_row(scorer, vector - fit * everything), phrases) for fit in (0, 0.1))
    assert vague / (1 - vague) < 0.2 * clear / (1 - clear)


def test_a_score_depends_on_no_other_observation_and_rough_ones_are_in_nearly_the_same_order(tower, car, bikes):
    settings = watching(f"{TALKING}, riding a bicycle, a taxi")
    scorer, phrases = open_scorer(settings), settings.phrases(None)
    rows = [view_row(scorer, vector, Cues(0.1, 0.3)) for vector in tower.embed([car[0], pictures_of(bikes)[17]])]
    exact, rough = (scorer.score(joined(rows), phrases, rough) for rough in (False, True))
    assert exact == pytest.approx(np.concatenate([scorer.score(row, phrases) for row in rows]), abs=1e-4)
    assert np.array_equal(rough[:, :2].argsort(axis=0), exact[:, :2].argsort(axis=0))


def test_a_proposal_whose_actors_were_never_looked_at_is_still_scored(tower):
    street = Street().watch(lambda time: going(time, (1, 0), (6, 1)), 9)
    final = next(job for job in street.jobs if isinstance(job, FinalJob))
    named = Namer(watching("walking")).name(final, hurry=True).proposal
    assert final.views is None and named.embedding and "error" not in as_map(named.event)
    assert [label.name for label in named.event.labels] == ["walking"]


@pytest.mark.parametrize(("began", "now", "named"), [(-1, 4, True), (1, 2, True), (1, 4, False)])
def test_an_actor_who_was_lost_before_a_proposal_began_does_not_name_it(tower, began, now, named):
    """In seconds after the last view of them."""
    street, namer = Street().watch(lambda time: going(time, (1, 0), (6, 1)), 3), Namer(watching("a person"))
    seen = [job for job in street.jobs if isinstance(job, LiveJob) and job.subjects]
    for job in seen:
        namer.name(job)
    proposal = changed(job.proposal, id="f" * 16, start=job.time + began)
    later = replace(job, time=job.time + now, subjects=[], proposal=changed(proposal, at=proposal.start + 9))
    assert bool(namer.name(later).proposal) == named
