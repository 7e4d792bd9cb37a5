"""What marks and examples teach, through `analyze`, `mark`, `label` and `eval`.

python -m benchmarks.teaching [marks] [pairs] [examples]

  marks      `cameras` at a threshold low enough for false alarms: as it is, then with each marked wrong as it comes
  pairs      each fall of a camera is marked wrong in turn; then its other falls are played, and copies of the same one
  examples   `kinetics20` with meaningless names, each taught by three of its five clips
"""

import itertools
import json
import signal
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.naming import command
from benchmarks.rig import ALARMS, COMMAND, DATA, hardware, records
from sensor.evaluation.alarms import LEEWAY
from tests.support.programs import program

THRESHOLD = 0.02
TAUGHT_CLIPS = 3
FALL_PHRASES = "falling down", "lying on the floor"
FALLS = "falls/fall-*.mp4", "cameras/canteen-?.avi", "home/room2-fall-*.mp4", "home/room4-fall-*.mp4"  # a camera each
VIEW = "the whole view"
SUBJECTS = "actors", VIEW
# With the defaults, actors explain nearly every fall, and the whole view names hardly any.
PAIR_SETTINGS = {"defaults": "", "no detector, low threshold": f'detector = "none"\nlabeling.threshold = {THRESHOLD}'}
COPIES = {"played again": ["-c", "copy"], "encoded anew": [], "begun 0.13 s later": ["-ss", "0.13"]}


def false_namings(event, video):
    """Each as the id and the phrase to mark."""
    if event["type"] not in ("changed", "updated", "labeled"):
        return []
    start, end = (event["start"], event["end"]) if event["type"] == "labeled" else (event["at"], event["at"])
    notes = (note for note in video["annotations"] if note["segment"][0] - LEEWAY <= end)
    true = {note["label"] for note in notes if start <= note["segment"][1] + LEEWAY}
    names = {action["name"] for action in event["actions"]} - true - set(video["unsure"])
    return [(event.get("actor") or event["id"], name) for name in names]


def alarms(marking):
    """The analysis stands still while a mark is made, as if the operator were quick."""
    videos = {video["file"]: video for video in records(DATA / "cameras").values()}
    with tempfile.TemporaryDirectory() as name:
        config, events, folder = Path(name, "sensor.toml"), Path(name, "events.jsonl"), Path(name, "data")
        config.write_text(f"labeling.threshold = {THRESHOLD}")
        files = [DATA / "cameras" / file for file in videos]
        line = [*COMMAND, "analyze", *files, *ALARMS, "--config", config, "--data-dir", folder, "--tracks", "--json"]
        with subprocess.Popen(line, stdout=subprocess.PIPE) as analysis, events.open("wb") as kept:
            for printed in analysis.stdout:
                kept.write(printed)
                event = json.loads(printed)
                for id, phrase in false_namings(event, videos[Path(event["source"]).name]) if marking else ():
                    analysis.send_signal(signal.SIGSTOP)
                    try:
                        mark = [sys.executable, "-m", "sensor", "mark", id, phrase, "--wrong", "--data-dir", folder]
                        subprocess.run(mark, check=True, stdout=subprocess.DEVNULL)
                    finally:
                        analysis.send_signal(signal.SIGCONT)
        return command("eval", events, DATA / "cameras" / "truth.json", *ALARMS)[0]["alarms"]


def marks():
    with ThreadPoolExecutor(2) as pool:
        reports = list(pool.map(alarms, (False, True)))
    firsts = {(each["video"], each["phrase"]) for each in reports[0]["false"]}
    later = [report["false_alarms"] - len(firsts) for report in reports]
    for title, report, count in zip(("unmarked", "marked"), reports, later, strict=True):
        print(f"{title}: caught {report['caught']}; {report['false_alarms']} false alarms, {count} after the first")
    print(f"later false alarms removed: {1 - later[1] / later[0]:.0%} (target 60%)")
    print(f"true ones lost: {[each for each in reports[1]['misses'] if each not in reports[0]['misses']]}")


def copies_of(fall, folder):
    """Returns what each copy is, by its path."""
    copies = {Path(folder, f"copy-{number}{fall.suffix}"): kind for number, kind in enumerate(COPIES)}
    for path, kind in copies.items():
        options = COPIES[kind] if "copy" in COPIES[kind] else [*COPIES[kind], "-c:v", "libx264"]
        subprocess.run([program("ffmpeg"), "-v", "error", "-i", fall, "-an", *options, path], check=True)
    return copies


def after_marking(fall, others, settings):
    """Returns for each naming in the later clips its subject, its phrase, the clip's kind, and if it was withheld."""
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder, "sensor.toml")).write_text(f"actions = {list(FALL_PHRASES)}\n{settings}")
        flags, marked = ("--config", config, "--data-dir", Path(folder, "data")), set()
        proposals = [each for each in command("analyze", fall, "--camera", "room", *flags) if each["type"] == "labeled"]
        for phrase in FALL_PHRASES:
            firsts = (
                next((each["id"] for each in proposals if phrase in names_in([each], "actions", subject)), None)
                for subject in SUBJECTS
            )
            for id in set(filter(None, firsts)):
                command("mark", id, phrase, "--wrong", *flags)
                marked.add(phrase)
        clips = copies_of(fall, folder) | dict.fromkeys(others, "another fall")
        events = command("analyze", *clips, "--camera", "room", *flags) if marked else []
    rows = []
    for (clip, kind), subject in itertools.product(clips.items(), SUBJECTS):
        own = [event for event in events if event["source"] == clip.name]
        named, withheld = (names_in(own, key, subject) for key in ("actions", "withheld"))
        rows += [(subject, phrase, kind, phrase not in named) for phrase in marked & (named | withheld)]
        if kind == "another fall" and withheld - named:
            print(f"  {fall.stem} silenced {clip.stem}, for {subject}: {', '.join(withheld - named)}")
    return rows


def names_in(events, key, subject):
    entries = (each for event in events for each in event.get(key, ()))
    return {each["name"] for each in entries if (each.get("actor", "its own") is None) == (subject == VIEW)}


def pairs():
    cameras = [sorted(DATA.glob(pattern)) for pattern in FALLS]
    for title, settings in PAIR_SETTINGS.items():
        jobs = [(fall, [each for each in falls if each != fall], settings) for falls in cameras for fall in falls]
        with ThreadPoolExecutor(2) as pool:
            counts = Counter(row for rows in pool.map(after_marking, *zip(*jobs, strict=True)) for row in rows)
        for key in itertools.product(SUBJECTS, FALL_PHRASES):
            shares = (
                f"{kind} {counts[*key, kind, True]} of {counts[*key, kind, True] + counts[*key, kind, False]}"
                for kind in ("another fall", *COPIES)
            )
            print(f"{title}, {', '.join(key)}, withheld: {'; '.join(shares)}")


def examples():
    clips = defaultdict(list)
    for video in records(DATA / "kinetics20").values():
        clips[video["annotations"][0]["label"]].append(str(DATA / "kinetics20" / video["file"]))
    names = {label: f"sort {number}" for number, label in enumerate(clips)}
    phrases = (f'{{name = "{names[label]}", examples = {own[:TAUGHT_CLIPS]}}}' for label, own in clips.items())
    rest = {file: names[label] for label, own in clips.items() for file in own[TAUGHT_CLIPS:]}
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder, "sensor.toml")).write_text(f"actions = [{', '.join(phrases)}]")
        lines = command("label", *rest, "--config", config)
    results = list(zip(lines, rest.values(), strict=True))
    first = sum(line["labels"][0]["name"] == true for line, true in results)
    named, false = (
        sum((action["name"] == true) == right for line, true in results for action in line["actions"])
        for right in (True, False)
    )
    print(f"of {len(rest)} clips, ranked first: {first}; named: {named}")
    print(f"false names: {false / len(rest) / (len(names) - 1):.1%} of the chances")


if __name__ == "__main__":
    parts = {"marks": marks, "pairs": pairs, "examples": examples}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    print(hardware())
    for part in sys.argv[1:] or parts:
        parts[part]()
