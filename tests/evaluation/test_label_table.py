import json

import numpy as np
import pytest

from sensor.core.errors import InputError
from sensor.evaluation.labeled_videos import truth_from_table
from tests.support.command import json_output
from tests.support.video import write_video

PLAIN = "file,start,end,action\nmonday/cam.mp4,1.5,83.5,falling down\ntuesday/cam.mp4,,,\nyard.mp4,2,3,café\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    for name in ("monday/cam.mp4", "tuesday/cam.mp4", "tuesday/yard.mp4"):
        (folder / name).parent.mkdir(exist_ok=True)
        write_video(folder / name, [np.zeros((16, 16, 3), np.uint8)] * 90, fps=1)
    return folder


def read(folder, text, encoding="utf-8"):
    (folder / "labels.csv").write_bytes(text.encode(encoding))
    return truth_from_table(folder / "labels.csv", folder, ["falling down"], warn=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace(",", ";").replace(".5", ",5").replace("\n", "\r\n"),
        PLAIN.replace(",", "\t").replace("1.5", "0:01.5").replace("83.5", "00:01:23.5"),
        PLAIN.replace("83.5", '"1:23,5"').replace("falling", " Falling ").replace("monday/", "D:\\video\\Monday\\"),
        "May;;\n\nAction;Note;End (s);START;File name\nfalling down;a, b;12:01:23.5 AM;1,5 s;monday/cam\n;;;;\n"
        ";;;;tuesday/cam.mp4\ncafé;;3;2;yard\ncafé;twice;3;2;tuesday/yard.mp4",
    ],
)
def test_any_way_of_saving_gives_the_same_labels(text, encoding, folder):
    videos = read(folder, text, encoding).videos
    assert {name: [(*note.segment, note.label) for note in each.annotations] for name, each in videos.items()} == {
        "monday/cam": [(1.5, 83.5, "falling down")],
        "tuesday/cam": [],
        "tuesday/yard": [(2, 3, "café")],
    }
    assert [video.duration for video in videos.values()] == pytest.approx([90] * 3, abs=1)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("cam.mp4,1,2,a", "may be monday/cam.mp4 or tuesday/cam.mp4"),
        ("yard.mp4,1,01:23:00,a", "lasts"),
        ("yard.mp4,1,5,2,5,a", "more cells"),
        ('yard.mp4,1,"1,234",a', "thousands"),
        ("yard.mp4,1,1:75,a", "is no time"),
        ("yard.mp4,-1,2,a", "is no time"),
        ("yard.mp4,1,,a", "is no time"),
        ("yard.mp4,5,2,a", "before it starts"),
        (",1,2,a", "names no file"),
    ],
)
def test_a_row_that_cannot_be_right_is_named(row, cause, folder):
    with pytest.raises(InputError, match=f"line 5.*{cause}"):
        read(folder, PLAIN + row)


def test_a_point_among_decimal_commas_is_not_guessed(folder):
    with pytest.raises(InputError, match=r"line 3.*thousands"):
        read(folder, "file;start;end;action\nfar.mp4;1,5;2;a\nfar.mp4;1.200;1.300;a")


def test_events_of_a_folder_meet_their_own_videos(folder):
    truth = read(folder, PLAIN)
    sources = {"monday/cam.mp4": "monday/cam", "week/tuesday/cam.mp4": "tuesday/cam", "yard.mp4": "tuesday/yard"}
    sources |= {other: other for other in ("cam.mp4", "friday/cam.mp4", "monday/yard.mp4")}
    assert truth.videos_of(sources) == sources


def test_eval_scores_results_against_the_table(folder, tmp_path):
    read(folder, PLAIN, "utf-16")
    found = {
        "monday/cam": [{"segment": [1.5, 83.5], "score": 1}],
        "tuesday/cam": [{"segment": [1.5, 83.5], "score": 1}],
    }
    (results := tmp_path / "results.json").write_text(json.dumps({"results": found}))
    (report,) = json_output("eval", results, folder / "labels.csv")
    assert report["videos"] == 3 and report["missing"] == ["tuesday/yard"]
    assert report["scores"]["proposals"]["f1"] == 50
