"""Measures naming with phrases that the settings were not chosen on, through `eval` with default settings.

python -m benchmarks.phrases [PART...]

The parts are reworded, others, defaults, alone, fights and delays; all run unless some are named. What the models
return is remembered, as in `benchmarks.accuracy`.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.accuracy import Code
from benchmarks.rig import DATA, records
from sensor.config.phrases import default_phrases
from sensor.core.cores import usable_cores
from tests.support.programs import program

# Do not choose settings on these two lists, or their figures will say nothing about a user's own phrases.
# One for each line of the sets' actions.txt, in its order:
REWORDED = (
    *("waving hello", "clapping their hands", "pointing a finger", "sitting down on a chair", "rising from a chair"),
    *("stooping", "crouching", "jogging", "hopping up and down", "looking at a mobile phone", "sipping a drink"),
    *("eating some food", "having a smoke", "a handshake", "giving someone a hug", "kicking a person"),
    *("shoving somebody", "opening the door of a car", "taking things out of a car", "walking with a suitcase"),
    *("towing a trolley", "wiping the floor with a mop", "standing under an umbrella", "flames", "billowing smoke"),
    *("falling to the ground", "men in a fistfight", "abandoning luggage"),
)
# None of these happens in `ordinary`:
OTHERS = (
    *("playing the piano", "throwing a ball", "combing their hair", "doing yoga", "crawling on all fours", "praying"),
    *("slapping a person", "kissing each other", "smashing a window", "spraying paint", "doing sit-ups", "saluting"),
    *("vacuuming", "cheering", "pointing a gun", "swinging a bat", "taking a photograph", "riding a scooter"),
    *("riding a horse", "pushing a wheelbarrow", "climbing a wall", "digging a hole", "washing a car", "juggling"),
    *("carrying a child", "lying on the ground", "dancing together", "flooding"),
)
LOOPED_SECONDS = 8
FIGHT = "fighting"


def played(videos, source, phrases):
    """Returns the events of some videos, and their alarms as `eval` scores them."""
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(usable_cores()) as pool:
        folder, files = Path(name), [source / video["file"] for video in videos.values()]
        (folder / "truth.json").write_text(json.dumps({"database": videos}))
        (folder / "actions.txt").write_text("\n".join(phrases))
        options = "--actions-file", folder / "actions.txt"
        shares = filter(None, (files[job :: usable_cores()] for job in range(usable_cores())))
        lines = b"".join(pool.map(lambda share: Code().run("analyze", *share, *options), shares))
        (folder / "events.jsonl").write_bytes(lines)
        report = json.loads(Code().run("eval", folder / "events.jsonl", folder / "truth.json", *options))
    return list(map(json.loads, lines.splitlines())), report["alarms"]


def show(what, alarms):
    caught = f"{alarms['caught']} of {alarms['to_catch']} caught, " if alarms["to_catch"] else ""
    false = ", ".join(f"{phrase} {n}" for phrase, n in Counter(each["phrase"] for each in alarms["false"]).items())
    print(
        f"{what}: {caught}{alarms['false_alarms']} false, {alarms['false_per_hour']:.0f} an hour ({false})", flush=True
    )


def set_phrases():
    return (DATA / "everyday" / "actions.txt").read_text().splitlines()


def reworded():
    new = dict(zip(set_phrases(), REWORDED, strict=True))
    for name in ("everyday", "ordinary"):
        videos = records(DATA / name)
        for video in videos.values():
            video["annotations"] = [each | {"label": new[each["label"]]} for each in video["annotations"]]
            video["unsure"] = [new.get(each, each) for each in video.get("unsure", ())]
        show(f"{name}, reworded", played(videos, DATA / name, REWORDED)[1])


def others():
    show("ordinary, other phrases", played(records(DATA / "ordinary"), DATA / "ordinary", OTHERS)[1])


def defaults():
    """The set does not label walking, sitting and the like, so those names count as false here even when true."""
    phrases = [phrase.name for phrase in default_phrases()]
    show("ordinary, default phrases", played(records(DATA / "ordinary"), DATA / "ordinary", phrases)[1])


def alone():
    """Each phrase as the only one. The video model then runs least often, since no other phrase can call for it."""
    caught = total = 0
    for phrase in set_phrases():
        if videos := having("everyday", [phrase]):
            for video in videos.values():
                video["annotations"] = [each for each in video["annotations"] if each["label"] == phrase]
            alarms = played(videos, DATA / "everyday", [phrase])[1]
            caught, total = caught + alarms["caught"], total + alarms["to_catch"]
    print(f"everyday, each phrase alone: {caught} of {total} caught")


def having(name, labels):
    videos = records(DATA / name).items()
    return {key: video for key, video in videos if any(each["label"] in labels for each in video["annotations"])}


def fights():
    videos = having("fight", [FIGHT])
    with tempfile.TemporaryDirectory() as folder:
        for video in videos.values():
            looping = ["-stream_loop", "-1", "-i", DATA / "fight" / video["file"], "-t", str(LOOPED_SECONDS)]
            subprocess.run(
                [program("ffmpeg"), "-v", "error", *looping, "-c", "copy", Path(folder, video["file"])], check=True
            )
            video |= {"duration": LOOPED_SECONDS, "annotations": [{"label": FIGHT, "segment": [0, LOOPED_SECONDS]}]}
        show("looped fights", played(videos, Path(folder), [FIGHT])[1])
    greetings = having("everyday", ["hugging", "shaking hands"])
    named = {each["video"] for each in played(greetings, DATA / "everyday", [FIGHT])[1]["false"]}
    print(f"greetings named as fights: {len(named)} of {len(greetings)}")


def delays():
    videos, waits = having("everyday", labels := ["waving", "jumping"]), []
    events, _ = played(videos, DATA / "everyday", labels)
    acts = [
        (video["file"], each) for video in videos.values() for each in video["annotations"] if each["label"] in labels
    ]
    for file, act in acts:
        naming = (
            e for e in events if e["source"] == file and act["label"] in [a["name"] for a in e.get("actions", ())]
        )
        waits += sorted(event["at"] - act["segment"][0] for event in naming if event["at"] >= act["segment"][0])[:1]
    print(f"waves and jumps: {len(waits)} of {len(acts)} named, {statistics.median(waits):.1f} s late at the median")


def main():
    parts = {part.__name__: part for part in (reworded, others, defaults, alone, fights, delays)}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
