import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.actors.boxes import overlap
from sensor.actors.detector import Detection
from sensor.actors.stage import ActorStage
from sensor.config.loading import load_settings
from sensor.naming.cues.priors import VIEW_DROP
from sensor.naming.history import FrameHistory, PastFrame
from sensor.naming.whole_view.figures import Figure, Figures
from sensor.naming.whole_view.framing import WholeView
from sensor.naming.whole_view.tubes import SAME_TUBE, Tube, suppress
from tests.support.figures import STEP, scene_with, texture


def corners(x, y, width, height):
    return np.array([x, y, x + width, y + height]) / [640, 360, 640, 360]


class Followed(WholeView):
    def __init__(self):
        super().__init__(FrameHistory())

    def push(self, time, picture, figures=(), foreground=None):
        self._history.push(PastFrame(time, picture))
        self.measure(figures, foreground)


def keep(pictures, foreground=None):
    """With a tracker that follows nothing."""
    whole = Followed()
    for index, picture in enumerate(pictures):
        whole.push(index * STEP, picture, foreground=foreground)
    return whole


def track(steps, pan=0, detector="detr", kinds=("person", "person")):
    """Through the real tracker, with a detector that is never wrong. Each step is a list of rectangles."""
    stage = ActorStage(load_settings(flags={"detector": detector}), "")
    whole, figures = Followed(), Figures()
    for index, shown in enumerate(steps):
        time, picture = index * STEP, scene_with(*shown, pan=pan * index)
        if (request := stage.notice(time, picture)) and request.reason != "search":
            found = zip(shown, kinds, strict=False)
            stage.see(request, [Detection(tuple(corners(*each)), kind, kind, 0.99) for each, kind in found])
        stage.conclude()
        whole.push(time, picture, figures.of(stage.tracker, time))
    return whole


@pytest.mark.parametrize("pan", [0, 8])
def test_a_tube_is_the_actor_that_moves_even_as_the_camera_pans(pan):
    whole = track(([(100 + 12 * n, 120, 60, 160), (540 - pan * n, 100, 70, 200)] for n in range(12)), pan)
    tube = whole.tubes(0, 10, 5)[0]
    assert all(overlap(np.array(tube.box_at(n * STEP)), corners(100 + 12 * n, 120, 60, 160)) > 0.85 for n in (0, 3, 9))
    assert tube.fixed_camera == (pan == 0)


def test_two_who_cross_keep_their_tubes():
    whole = track([(100 + 20 * n, 100, 50, 130), (500 - 20 * n, 150, 50, 130)] for n in range(20))
    ends = sorted((round(tube.rows[0, 1], 1), round(tube.rows[-1, 1], 1)) for tube in whole.tubes(0, 10, 5))
    assert ends == [(0.2, 0.8), (0.8, 0.2)]


def test_a_person_comes_before_a_thing_that_moves_more():
    steps = [[(60 + 10 * n, 100, 50, 130), (500 - 10 * n, 100, 80, 160)] for n in range(10)]
    assert track(steps).spread(0, 3, 4)[0].box[0] > 0.5
    assert track(steps, kinds=("person", "vehicle")).spread(0, 3, 4)[0].box[0] < 0.5


def test_without_a_detector_each_mover_has_a_tube():
    steps = [[]] * 3 + [[(40 + 10 * n, 100, 50, 130), (540 - 10 * n, 180, 50, 130)] for n in range(12)]
    left, right = sorted(tube.box_at(13 * STEP) for tube in track(steps, detector="none").tubes(0, 10, 5))
    assert overlap(np.array([left, right]), np.array([corners(*each) for each in steps[13]])).min() > 0.5


def test_what_nothing_follows_has_a_tube_around_its_change_unless_that_is_outside_the_foreground():
    pictures = [scene_with((100 + 12 * n, 120, 60, 160)) for n in range(10)]
    assert overlap(np.array(keep(pictures).spread(0, 3, 4)[0].box), corners(184, 120, 60, 160)) > 0.5
    assert keep(pictures, foreground=(0.75, 0.5, 0.95, 0.8)).spread(0, 3, 4)[0].box == (0.75, 0.5, 0.95, 0.8)


def test_a_distant_subject_is_seen_close_up():
    views = track([(300 + 5 * n, 200, 20, 50)] for n in range(12)).spread(0, 3, 4)
    assert len(views) == 4
    assert all(view.close_up and (view.picture.max(axis=2) < 125).mean() > 0.1 for view in views)


@pytest.mark.parametrize(("across", "down", "sign"), [(0, 12, 1), (0, -12, -1), (30, 0, 0)])
def test_the_drop_tells_down_from_up_and_across(across, down, sign):
    whole = track([(100 + across * n, 110 + down * n, 70, 140)] for n in range(8))
    drop = whole.spread(0, 2, 4)[-1].cues.drop
    assert drop * sign > 0.2 if sign else abs(drop) < 0.05


def test_limbs_that_move_in_a_still_box_have_a_pace():
    whole = Followed()
    for n in range(8):
        figures = [
            Figure("still", corners(60, 60, 200, 240), "person", 1),
            Figure(1, corners(380, 60, 200, 240), "bag"),
        ]
        whole.push(n * STEP, scene_with((60, 60, 200, 240), (440 + 20 * (n % 2), 100, 60, 160)), figures)
    assert [tube.id for tube in whole.tubes(0, 2, 5)] == [1]
    assert whole.spread(0, 2, 4)[-1].cues.pace == pytest.approx(20 / STEP / 240, rel=0.4)


def test_someone_who_leaves_head_first_has_not_gone_down():
    def leaning_out(n):
        picture = scene_with()
        for part in range(4):  # from the head to the feet
            left = 540 - 40 * part + 24 * n
            picture[60 + 50 * part + 8 * n :][:50, left : left + 60] = texture(50, 60, part, 0, 120)[
                :, : max(640 - left, 0)
            ]
        return picture

    views = keep(map(leaning_out, range(9))).spread(0, 3, 4)
    assert max(view.cues.drop for view in views) < VIEW_DROP


@pytest.mark.parametrize("shape", [(2, 2), (16, 960), (540, 8), (360, 640)])
def test_a_still_picture_of_any_shape_has_views_and_no_box(shape):
    views = keep([np.full((*shape, 3), 90, np.uint8)] * 3).spread(0, 1, 4)
    assert [view.box for view in views] == [None] * 3


def test_the_resolution_may_change():
    pictures = [scene_with((20 + 9 * n, 40, 40, 90), size=(360, 640) if n < 4 else (240, 320)) for n in range(8)]
    assert keep(pictures).spread(0, 2, 4)[0].box


@given(st.lists(st.tuples(st.floats(0, 0.6), st.floats(0.1, 0.4), st.floats(0, 1)), min_size=1, max_size=8))
def test_suppression_keeps_the_best_and_no_two_alike(specs):
    tubes = [Tube(np.array([[0, x, 0, x + width, 1]]), 1) for x, width, _ in specs]
    scores = [score for *_, score in specs]
    kept = suppress(tubes, scores)
    assert scores[kept[0]] == max(scores)
    for index, tube in enumerate(tubes):
        alike = [k for k in kept if k != index and overlap(tube.rows[0, 1:], tubes[k].rows[0, 1:]) > SAME_TUBE]
        assert bool(alike) != (index in kept)
