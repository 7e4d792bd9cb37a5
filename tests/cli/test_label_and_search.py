import time

import pytest

from sensor.cli.search import parse_time
from sensor.config.loading import load_settings
from sensor.core.errors import InputError
from sensor.evaluation.clips import tube_overlap
from sensor.evaluation.truth import read_truth
from sensor.naming.search import Filter, Search
from tests.features.test_users_cards import CARD, write_model
from tests.support.command import error_line, json_output, of_type, run_command
from tests.support.video import read_pictures, write_video

pytestmark = pytest.mark.usefixtures("store")

WORDED = {"siglip": "talking in a car", "objects2action": "wearing a bow tie"}


@pytest.fixture(scope="module", params=WORDED)
def stored(request, store, bikes, carphone, tmp_path_factory):
    """A data folder with two cameras' proposals."""
    folder, labeler = tmp_path_factory.mktemp("data"), request.param
    flags = "--data-dir", folder, "--labeler", labeler, "--actions", "cooking, swimming"
    starts = {bikes: "2026-03-01T10:00Z", carphone: "2026-03-01T11:00Z"}
    events = [
        event for path, start in starts.items() for event in json_output("analyze", path, "--start", start, *flags)
    ]
    return labeler, folder, of_type(events, "labeled")


def test_search_finds_a_phrase_that_nobody_had_set(stored):
    labeler, folder, events = stored
    best, *rest = json_output("search", WORDED[labeler], "--data-dir", folder, "--top", 100)
    assert len(rest) == len(events) - 1
    assert best.pop("match") > rest[-1]["match"]
    assert best.pop("match_actor") is None or best["match_box"]
    del best["match_box"]
    assert best in events and best["camera"] == "carphone_pristine"
    assert all(("objects" in label) == (labeler == "objects2action") for label in best["labels"])


def test_filters_and_the_scores_of_the_past(stored):
    labeler, folder, events = stored
    search = Search(load_settings(flags={"data_dir": folder, "labeler": labeler, "actions": "swimming"}))

    def found(**only):
        return {hit.event.camera for hit in search.rank("cooking", Filter(**only))}

    change = next(event["start_utc"] for event in events if event["camera"] != "bikes") - 60
    assert found(cameras=["bikes"]) == found(until=change) == {"bikes"}
    assert found(since=change) == {"carphone_pristine"}
    assert found(cameras=["bikes"], since=change) == found(cameras=["' OR 1 --"]) == set()
    then = {e["seq"]: label["score"] for e in events for label in e["labels"] if label["name"] == "cooking"}
    assert search.scores("cooking", [*then, 10**6]) == pytest.approx(then, rel=2e-3)


def test_rough_scores_from_several_batches_shortlist_the_best(stored, monkeypatch):
    labeler, folder, _ = stored
    search = Search(load_settings(flags={"data_dir": folder, "labeler": labeler}))
    monkeypatch.setattr("sensor.storage.embeddings.BATCH", 1)
    monkeypatch.setattr("sensor.naming.search.SHORTLIST", 0)
    best = [hit.event.camera for text in (WORDED[labeler], "riding a bicycle") for hit in search.rank(text, limit=1)]
    assert best == ["carphone_pristine", "bikes"]


def test_search_says_what_is_wrong(stored, tmp_path):
    labeler, folder, _ = stored
    (other,) = WORDED.keys() - {labeler}
    assert "another labeler" in error_line("search", "cooking", "--data-dir", folder, "--labeler", other)
    assert "no journal" in error_line("search", "cooking", "--data-dir", tmp_path)


def test_times():
    assert parse_time("90m", "--since") == pytest.approx(time.time() - 5400, abs=5)
    assert parse_time("2026-03-01 18:30+01:00", "--since") == parse_time("1772386200", "--since") == 1772386200
    with pytest.raises(InputError, match="--since: '01/02/2026'"):
        parse_time("01/02/2026", "--since")


@pytest.mark.parametrize("labeler", WORDED)
def test_label_names_a_clip_and_finds_its_subject(labeler, carphone):
    actions = f"swimming, {WORDED[labeler]}, cooking"
    (result,) = json_output("label", carphone, "--labeler", labeler, "--actions", actions, "--top", 2, "--boxes")
    assert result["source"] == carphone.name and result["action"] == WORDED[labeler] and len(result["labels"]) == 2
    assert result["tube"] == result["tubes"][0]["tube"] and len(result["tubes"]) <= 5
    assert len(result["tube"]) == 15
    assert all(0 <= x0 < 0.45 < x1 <= 1 and 0 <= y0 < 0.45 < y1 <= 1 for _, x0, y0, x1, y1 in result["tube"])


def test_a_tube_is_around_the_whole_actor(data):
    truth = read_truth(data / "jhmdb" / "truth.json")
    videos = list(truth.videos.values())[::42]
    results = json_output("label", *(data / "jhmdb" / video.file for video in videos), "--actions", "waving", "--boxes")
    assert all(tube_overlap(video, result["tube"]) > 0.6 for video, result in zip(videos, results, strict=True))


def test_label_needs_no_detector_and_a_still_clip_is_its_own_tube(carphone, tmp_path):
    still = write_video(tmp_path / "still.mp4", read_pictures(carphone)[:1] * 20)
    flags = "--actions", WORDED["siglip"], "--boxes", "--detector", "none"
    moving, frozen = json_output("label", carphone, still, *flags)
    assert moving["action"] == frozen["action"] == WORDED["siglip"]
    assert moving["box"] != frozen["box"] == [0, 0, 1, 1]


def test_objects2action_needs_no_siglip_and_takes_any_classifier(store, carphone, tmp_path):
    write_model(tmp_path)
    (tmp_path / "card.toml").write_text(CARD)
    (tmp_path / "names.txt").write_text("tomato\nlawn\nocean\n")
    (tmp_path / "words.txt").write_text("tomato 1 0 0\nlawn 0 1 0\nocean 0 0 1\nswimming 0 0 1\n")
    (tmp_path / "sensor.toml").write_text(
        'labeler = "objects2action"\ndetector = "none"\nmodels_dir = "models"\n'
        '[objects2action]\nclassifier_file = "card.toml"\nvectors_file = "words.txt"\nembedding = "average"'
    )
    result = run_command(
        "label", "missing.mp4", carphone, "--config", tmp_path / "sensor.toml", "--actions", "swimming"
    )
    assert result.returncode == 2 and "missing.mp4" in result.stderr and "swimming  [ocean]" in result.stdout
    assert not (tmp_path / "models" / "siglip").exists()
    result = run_command("label", carphone, "--config", tmp_path / "sensor.toml", "--actions", "swimming, zorbing")
    assert result.returncode == 2 and "'zorbing'" in result.stderr and result.stdout == ""
