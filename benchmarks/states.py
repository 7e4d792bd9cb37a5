"""States of zones in real footage, taught in six ways. The times and the phrases are model-labelled.

python -m benchmarks.states [SCENE...]
"""

import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.cameras import analyze
from benchmarks.rig import DATA, hardware, zone_of
from tests.support.command import of_type


class Value(NamedTuple):
    phrase: str
    example: float  # the time of the picture that it is taught with
    stretches: list[tuple[float, float]]  # in which it holds; between those the zone is changing


def scene(file, zone, **values):
    return DATA / file, zone, {name: Value(phrase, example, rest) for name, (phrase, example, *rest) in values.items()}


SCENES = {
    "sofa": scene(
        "cameras/sofa.mp4",
        (0.35, 0.45, 0.54, 0.7),
        free=("an empty sofa", 0.2, (0, 2)),
        bag=("a shopping bag on a sofa", 13.6, (3.5, 14)),
    ),
    "suitcase": scene(
        "cameras/platform.mp4",
        (0.05, 0.42, 0.25, 0.78),
        free=("an empty floor", 1, (0, 14)),
        case=("a suitcase", 60, (18, 66)),
    ),
    "bench": scene(
        "cameras/hall.mp4",
        (0.25, 0.5, 0.38, 0.68),
        free=("an empty bench", 0.1, (0, 3)),
        case=("a briefcase on a bench", 9, (4.4, 10)),
    ),
    "kerb": scene(
        "cameras/night-car.mp4",
        (0.62, 0.05, 0.95, 0.35),
        free=("an empty street behind a gate", 2, (0, 26)),
        car=("a car behind a gate", 55, (43, 60)),
    ),
    "leaving": scene(
        "everyday/lot-in.mp4",
        (0.34, 0.42, 0.64, 0.64),
        car=("a parked car", 1, (0, 15)),
        free=("an empty parking space", 19.3, (17, 20)),
    ),
    "parking": scene(
        "everyday/lot-out.mp4",
        (0.45, 0.38, 0.72, 0.58),
        free=("an empty parking space", 0.5, (0, 4)),
        car=("a parked car", 20, (6.5, 22)),
    ),
    "jacket": scene(
        "everyday/lounge.mp4",
        (0.72, 0.52, 0.88, 0.68),
        jacket=("clothes on a sofa", 10, (0, 25)),
        free=("an empty sofa", 50, (31, 56)),
    ),
    "chair": scene(
        "cameras/flat.avi",
        (0.65, 0.45, 0.85, 0.75),
        taken=("a person on a chair", 5, (0, 32)),
        free=("an empty chair", 45, (37, 52)),
    ),
    "bed": scene(
        "cameras/flat-b.mp4",
        (0.3, 0.5, 0.75, 0.8),
        free=("an empty mattress", 4, (0, 6.3)),
        taken=("a person lying on a mattress", 11, (8.3, 12)),
    ),
    "can": scene(
        "cameras/courtyard.mp4",
        (0.38, 0.33, 0.49, 0.46),
        free=("an empty pavement", 130, (0, 30), (74, 163)),
        can=("a red can on the ground", 44, (44, 58)),
    ),
    # In these, people stand or pass in front, or the light changes, and the state stays.
    "door": scene("cameras/office.mp4", (0.18, 0.05, 0.42, 0.75), open=("an open door", 1, (0, 69))),
    "busy-door": scene("cameras/lab.mp4", (0.48, 0.15, 0.66, 0.5), open=("an open door", 21.4, (0, 30))),
    "table": scene("fixed/table-visits.mp4", (0.48, 0.15, 0.7, 0.45), there=("a round white table", 1, (0, 140))),
    "night-mode": scene("idle/empty-room.mp4", (0.48, 0.15, 0.7, 0.45), there=("a round white table", 1, (0, 181))),
}


def at_dusk(picture, _):
    """Dim, warm, and lit from one side."""
    light = np.linspace(0.25, 0.55, picture.shape[1])[:, None] * (0.65, 0.95, 1.15)
    return 255 * (picture / 255) ** 1.3 * light + np.random.default_rng(0).normal(0, 2, picture.shape)


def in_night_mode(picture, _):
    grey = cv2.GaussianBlur(180 * (picture @ (0.1, 0.3, 0.6) / 255) ** 0.8, (0, 0), 0.8)
    return grey + np.random.default_rng(0).normal(0, 4, grey.shape)


def cropped(picture, zone):
    """Roughly the zone, as someone would cut it by hand."""
    corners = np.reshape(zone, (2, 2))
    loose = (corners + (corners[1] - corners[0]) * [[-0.15, -0.05], [0.05, 0.2]]).clip(0, 1)
    (left, top), (right, bottom) = (loose * picture.shape[1::-1]).astype(int)
    return picture[top:bottom, left:right]


PICTURES = {
    "pictures": lambda picture, _: cv2.resize(picture, (1280, 720)),
    "dusk": at_dusk,
    "night": in_night_mode,
    "crops": cropped,
}


def settings(folder, file, zone, values):
    """Returns a file with a state for each way of teaching. `first` knows only the first value."""
    video, states = cv2.VideoCapture(str(file)), defaultdict(dict)
    for name, value in values.items():
        video.set(cv2.CAP_PROP_POS_FRAMES, int(value.example * video.get(cv2.CAP_PROP_FPS)))
        picture = video.read()[1]
        for way, change in PICTURES.items():
            states[way][name] = f"{way}-{name}.jpg"
            cv2.imwrite(str(folder / states[way][name]), change(picture, zone).clip(0, 255).astype(np.uint8))
        states["phrases"][name] = value.phrase
    if len(values) > 1:
        states["first"] = dict([next(iter(states["pictures"].items()))])
    lines = ["actions = []", "[cameras.cam]", f"zones.zone = {zone_of({'zone': zone})}"]
    for way, examples in states.items():
        lines += [f'states.{way}.zone = "zone"', *(f'states.{way}.values.{n} = ["{e}"]' for n, e in examples.items())]
    (config := folder / "sensor.toml").write_text("\n".join(lines))
    return config, states


def judged(events, values, taught):
    """Counts the stretches that end with the right value, and the events that give another than their stretch has."""
    stretches = [
        (start, end, name if name in taught else "unknown")
        for name, value in values.items()
        for start, end in value.stretches
    ]
    counts = Counter(stretches=len(stretches))
    for start, end, true in stretches:
        counts["right"] += [event["value"] for event in events if event["start"] < end][-1:] == [true]
        others = [event["value"] for event in events if start <= event["start"] < end and event["value"] != true]
        counts.update("needlessly unknown" if value == "unknown" else "wrong" for value in others)
    return counts


def main(names):
    print(hardware())
    totals = defaultdict(Counter)
    for name in names or SCENES:
        file, zone, values = SCENES[name]
        with tempfile.TemporaryDirectory() as folder:
            config, states = settings(Path(folder), file, zone, values)
            printed = analyze(f"states-{name}", [file], "--camera", "cam", "--config", config).read_text()
        events = of_type(list(map(json.loads, printed.splitlines())), "state")
        for way, taught in states.items():
            own = [event for event in events if event["name"] == way]
            totals["changing" if len(values) > 1 else "steady", way].update(judged(own, values, taught))
            print(f"{name}, {way}:", ", ".join(f"{each['value']} at {each['at']:.1f}" for each in own), flush=True)
    for (group, way), counts in totals.items():
        right, others = f"{counts['right']} of {counts['stretches']} stretches right", ("wrong", "needlessly unknown")
        print(f"{group}, {way}: {right}; events:", ", ".join(f"{counts[each]} {each}" for each in others))


if __name__ == "__main__":
    main(sys.argv[1:])
