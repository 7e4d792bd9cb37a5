import json
import shutil

import numpy as np
import pytest

from sensor.analysis.inputs import InputFile
from sensor.analysis.saved_features import save_features
from sensor.core.errors import InputError
from sensor.features.stored import read_features
from tests.support.command import error_line, json_output, of_type, run_command

STEP = 8 / 30
PAPER = ("--proposer", "paper")


def three_actions():
    """Each lasts one block of the THUMOS14 preset."""
    random = np.random.default_rng(0)
    return (np.repeat(random.normal(size=(3, 64)), 8, axis=0) + random.normal(0, 0.2, (24, 64))).astype(np.float32)


def video(duration, subset="test", **more):
    notes = [{"segment": [i * duration / 3, (i + 1) * duration / 3], "label": "action"} for i in range(3)]
    return {"duration": duration, "subset": subset, "annotations": notes, **more}


def write_truth(folder, **videos):
    (folder / "truth.json").write_text(json.dumps({"database": videos}), encoding="utf-8-sig")
    return folder / "truth.json"


@pytest.fixture
def folder(tmp_path):
    np.save(tmp_path / "rows.npy", three_actions())
    write_truth(tmp_path, one=video(24 * STEP, file="rows.npy"))
    return tmp_path


def test_a_folder_its_events_and_its_export_score_alike(folder):
    (direct,) = json_output("eval", folder, *PAPER, "--plots", folder / "plots")
    events = run_command("analyze", folder / "rows.npy", *PAPER, "--json", "--export", folder / "results.json").stdout
    (folder / "events.jsonl").write_text(events)
    (from_events,) = json_output("eval", folder / "events.jsonl", folder / "truth.json")
    (exported,) = json_output("eval", folder / "results.json", folder / "truth.json")
    assert list(direct["scores"]) == ["proposals", "episodes", "random", "grid"]
    assert direct["scores"]["proposals"]["recall"] > 0
    assert from_events == direct
    assert exported["scores"]["proposals"] == direct["scores"]["proposals"] | {
        "started_delay": None,
        "closed_delay": None,
    }
    assert [plot.read_bytes()[1:4] for plot in (folder / "plots").iterdir()] == [b"PNG", b"PNG"]


def test_the_papers_table_from_activitynets_file_takes_its_timing_from_the_truth(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "c3d.hdf5", "w") as file:
        file["v_abcdefghijk/c3d_features"] = three_actions()
    at_12_fps = video(24 * 8 / 12, "Test")
    truth = write_truth(tmp_path, abcdefghijk=at_12_fps, gone=at_12_fps, other=video(5, "Validation"))
    result = run_command("eval", tmp_path / "c3d.hdf5", truth, "--paper", "thumos14", "--json")
    report = json.loads(result.stdout)
    assert list(report["scores"]) == ["linear", "linear-rp", "rbf", "rbf-rp", "random", "grid"]
    assert report["scores"]["linear"]["f1"] == 100
    assert (report["videos"], report["missing"], report["tiou"]) == (1, ["gone"], [0.5, 0.6, 0.7, 0.8, 0.9, 1])
    assert "1 of 2 videos are missing" in result.stderr


def test_an_unreadable_video_is_reported_and_the_rest_are_scored(folder):
    (folder / "bad.npy").write_text("not features")
    write_truth(folder, rows=video(24 * STEP), bad=video(5))
    result = run_command("eval", folder, "--unit", "episodes")
    assert result.returncode == 2
    assert "bad.npy" in result.stderr
    assert result.stdout.startswith("Videos: 1; missing: 1")
    assert result.stdout.splitlines()[2].split()[:3] == ["episodes", "random", "grid"]


def test_the_labeler_runs_only_where_names_are_scored(store, carphone, tmp_path):
    shutil.copy(carphone, tmp_path / "car.mp4")
    write_truth(tmp_path, car={"duration": 4, "annotations": [{"segment": [0, 4], "label": "a man talking in a car"}]})
    (tmp_path / "actions.txt").write_text("a man talking in a car\nskiing\n")
    (named,) = json_output("eval", tmp_path, *PAPER)
    (unnamed,) = json_output("eval", tmp_path, *PAPER, "--no-names")
    assert named["scores"]["proposals"]["names_right"] == 100
    assert "names_right" not in unnamed["scores"]["proposals"]


def test_alarms_and_actors_score_alike_from_a_run_and_from_saved_events(store, carphone, tmp_path):
    shutil.copy(carphone, tmp_path / "car.mp4")
    (tmp_path / "man.txt").write_text("".join(f"{frame},1,5,15,160,129\n" for frame in range(1, 121)))
    notes = [{"segment": [0, 4], "label": label} for label in ("skiing", "not watched for")]
    car = {"duration": 4, "annotations": notes, "kinds": ["person", "bag"], "tracks": "man.txt", "fps": 29.97}
    truth = write_truth(tmp_path, car=car | {"file": "car.mp4"})
    (tmp_path / "actions.txt").write_text("a person\nskiing\n")
    analyze = "analyze", tmp_path / "car.mp4", "--actions-file", tmp_path / "actions.txt", "--json", "--tracks"
    (tmp_path / "events.jsonl").write_text(run_command(*analyze).stdout)
    (report,) = json_output("eval", tmp_path)
    assert json_output("eval", tmp_path / "events.jsonl", truth) == [report]
    assert report["tracks"]["idf1"] > 50
    text = run_command("eval", tmp_path / "events.jsonl", truth).stdout
    assert "caught 0 of 1; 1 false, 900 an hour\n  missed  car  0.0 to 4.0 s  skiing\n  false   car  " in text
    assert "Kinds found: 50.00; persons invented: 0\n  missed    car  bag" in text


def test_a_folder_of_clips_scores_as_the_lines_of_label_do(store, carphone, tmp_path):
    shutil.copy(carphone, tmp_path / "car.mp4")
    notes = [{"segment": [0, 4], "label": "a man talking in a car"}]
    truth = write_truth(tmp_path, car={"duration": 4, "annotations": notes, "boxes": [[0.2, 0.1, 0.8, 1]]})
    phrases = "--actions", "a man talking in a car, skiing"
    (tmp_path / "lines.jsonl").write_text(
        run_command("label", tmp_path / "car.mp4", *phrases, "--boxes", "--json").stdout
    )
    (report,) = json_output("eval", tmp_path, "--clips", *phrases)
    assert report["scores"]["labels"]["top1"] == 100
    assert "located" in report["scores"]["labels"]
    assert json_output("eval", tmp_path / "lines.jsonl", truth) == [report]


def test_saved_features_give_the_videos_own_proposals(store, carphone, tmp_path):
    seen = json_output("analyze", carphone, *PAPER, "--actions", "skiing", "--save-features", tmp_path)
    (saved,) = tmp_path.iterdir()
    assert np.load(saved).shape == (15, 2048)
    spans = [
        [(e["start"], e["score"]) for e in of_type(run, "closed")]
        for run in (seen, json_output("analyze", saved, *PAPER))
    ]
    assert spans[0] == spans[1] != []


def test_saved_features_replace_only_those_of_their_own_recording(tmp_path):
    def save(path, value):
        save_features(saved, [np.full(3, value, np.float32)], InputFile(path, "", "", "", "door"), None)
        return np.load(saved).tolist() == read_features(saved).tolist() == [[value] * 3]

    saved, (first, other) = tmp_path / "door.npy", (tmp_path / name / "door.mp4" for name in "ab")
    for path in (first, other):
        path.parent.mkdir()
        path.write_text(path.parent.name)
    np.save(saved, np.zeros((2, 3)))  # an earlier release's
    assert save(first, 1)
    assert "another recording" in error_line("analyze", other, "--save-features", tmp_path)
    with pytest.raises(InputError, match="another recording"):
        save(other, 2)
    assert np.load(saved).tolist() == [[1] * 3]
    first.write_text("it has grown")
    assert save(first, 3) and save(first.rename(tmp_path / "door.mp4"), 4)


def test_an_export_overwrites_no_video_and_merges_no_two(folder):
    assert ".json" in error_line("analyze", "--export", folder / "a.mp4", folder / "rows.npy")
    assert "one name" in error_line("analyze", "a/door.mp4", "b/door.mp4", "--export", folder / "out.json")


@pytest.mark.parametrize(
    ("predictions", "arguments", "message"),
    [
        ('{"results": {"one": [{"segment": [2, 1], "score": 1}]}}', [], "ends before it starts"),
        ('{"results": {"two": []}}', [], "has no video of"),
        ('{"results": {"one": []}}', ["--unit", "episodes"], "has no episodes"),
        ('{"results": {"one": []}}', ["--subset", "train"], "has the subsets test"),
        ('{"results": {"one": []}}', ["--tiou", "0.5:0:1"], "--tiou cannot be"),
        ('{"results": ', [], "not valid JSON"),
        ('{"database": {}}', [], "holds no predictions"),
    ],
)
def test_bad_input_is_named(folder, predictions, arguments, message):
    (folder / "found.json").write_text(predictions)
    assert message in error_line("eval", folder / "found.json", folder / "truth.json", *arguments)
