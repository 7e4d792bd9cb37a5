"""What the blur lets through, and what is learnt as the empty scene."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.config.settings import Settings
from sensor.privacy.blur import EmptyScene, blurred
from tests.actors.world import BLUE, Figure, Street, going, painted
from tests.proposals.world import ROOM, STEP, filmed, room
from tests.support.privacy import detail_kept

WHOLE, BESIDE = (0, 0, 1, 1), (0, 0, 0.3, 1)
STILL = Figure(0.5)


def texture(seed, height, width, contrast=100):
    return np.random.default_rng(seed).integers(128 - contrast, 129 + contrast, (height, width, 3)).astype(np.uint8)


def scene_of(picture):
    unknown = EmptyScene.unknown(picture)
    return EmptyScene(picture, unknown.cells_of(picture), ~unknown.known)


@given(st.integers(1, 400), st.integers(1, 400), st.integers(1, 100), st.sampled_from([None, (90, 160), (300, 200)]))
def test_no_detail_of_a_picture_comes_through_whatever_the_scene(height, width, contrast, scene_shape):
    picture = texture(1, height, width, contrast)
    shown = blurred(picture, scene_shape and scene_of(texture(2, *scene_shape, contrast)))
    assert shown.shape == picture.shape
    assert min(height, width) < 160 or abs(detail_kept(shown, picture, [WHOLE])[0]) < 0.1


def test_a_face_at_the_lens_with_the_colour_of_the_wall_loses_its_eyes():
    wall = np.full((540, 960, 3), 180, np.uint8)
    face = cv2.ellipse(wall.copy(), (480, 270), (150, 200), 0, 0, 360, (60, 60, 60), 12)
    for eye in (420, 230), (540, 230):
        cv2.circle(face, eye, 12, (0, 0, 0), -1)
    assert blurred(face, scene_of(wall))[215:245, 400:560].min() > 160


def sharp_share(street, figures=(), base=ROOM):
    picture = filmed(painted(figures, base), 0)
    return detail_kept(street.pipeline.filter.shown(picture), picture, [BESIDE if figures else WHOLE])[0]


def has_learnt(street, colour=BLUE):
    scene = street.pipeline.filter.scene
    known = cv2.resize(scene.known.view(np.uint8), scene.picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return bool((abs(scene.picture[known > 0] - np.array(colour)).max(axis=1) < 15).any())


def test_the_empty_scene_turns_sharp_and_a_walker_whom_the_detector_misses_is_blurred():
    street = Street(privacy="blur").watch(lambda _: [], 4, flush=False)
    assert sharp_share(street) < 0.1
    street.watch(lambda _: [], 6, 4, flush=False)
    assert sharp_share(street) > 0.8
    street.watch(lambda time: going(time, (6, 0.1), (18, 0.9), score=0), 18, 6, flush=False)
    picture = filmed(painted([STILL], ROOM), 0)
    assert detail_kept(street.pipeline.filter.shown(picture), picture, [STILL.box])[0] < 0.2
    assert [street.pipeline.filter.is_sharp(picture, np.array(box)) for box in (BESIDE, STILL.box)] == [True, False]
    assert not has_learnt(street) and sharp_share(street, [STILL]) > 0.5


@pytest.mark.parametrize(
    "script",
    [
        lambda time: [STILL],
        lambda time: [STILL._replace(score=0.35)],
        lambda time: [STILL._replace(score=0.99 * (time < 1))],
        lambda time: [STILL._replace(score=0, turned_score=0.4)],
        lambda time: [STILL._replace(word="dog")],
        lambda time: [STILL._replace(word="car")],
    ],
    ids=["an actor", "never confirmed", "found only once", "found only sideways", "taken for a dog", "in a car"],
)
def test_someone_who_keeps_still_is_never_learnt(script):
    street = Street(privacy="blur")
    detect = street.detect
    street.detect = lambda looks: [detect([look])[0] for look in looks]
    for second in range(0, 18, 6):
        assert not has_learnt(street.watch(script, second + 6, second, flush=False))
    assert sharp_share(street, [STILL]) > 0.5


def test_someone_who_was_learnt_unseen_is_forgotten_when_found():
    street = Street(privacy="blur").watch(lambda _: [STILL._replace(score=0)], 6, flush=False)
    assert has_learnt(street)
    street.watch(lambda time: [STILL, *going(time, (6, 0.1), (9, 0.4), colour=(150, 20, 20))], 9, 6, flush=False)
    assert not has_learnt(street)


def test_nothing_behind_a_mask_is_learnt():
    street = Street(privacy="blur", masks=[[[0.4, 0.3], [0.6, 0.3], [0.6, 0.9], [0.4, 0.9]]])
    assert not has_learnt(street.watch(lambda _: [STILL._replace(score=0)], 7, flush=False))
    assert sharp_share(street, [STILL]) > 0.5


@pytest.mark.parametrize("unable", [{"detector": "none"}, {"rest": 1000}], ids=["no detector", "no time for it"])
def test_without_the_detector_everything_stays_blurred(unable):
    assert sharp_share(Street(privacy="blur", **unable).watch(lambda _: [], 8, flush=False)) < 0.1


def test_a_camera_that_turns_is_blurred_whole():
    street, wide = Street(privacy="blur").watch(lambda _: [], 6, flush=False), room(seed=2, width=960)
    street.watch(lambda _: [], 14, 6, lambda time: wide[:, round(time / STEP) * 8 :][:, :320], flush=False)
    assert sharp_share(street, base=wide[:, 420:740]) < 0.1


def test_privacy_changes_no_event_and_a_reload_cannot_release_earlier_pictures():
    def walker(time):
        return going(time, (6, 0.1), (10, 0.9))

    streets = {privacy: Street(privacy=privacy) for privacy in ("off", "blur", "no-pictures")}
    for street in streets.values():
        street.watch(walker, 9, flush=False).pipeline.configure(Settings(detector="detr"))
        street.watch(walker, 13, 9)
    ids = "id", "episode", "actor", "actors"
    told = [[{key: each[key] for key in each.keys() - ids} for each in street.events] for street in streets.values()]
    assert told[0] == told[1] == told[2] and streets["off"].of("gone")
    darkest = {name: [each.min() for each in street.snapshots.values()] for name, street in streets.items()}
    assert len(darkest["off"]) == len(darkest["blur"]) == 2 and not darkest["no-pictures"]
    assert all(one > other + 5 for one, other in zip(darkest["blur"], darkest["off"], strict=True))
