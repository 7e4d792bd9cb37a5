"""Scores the sets that a change to naming must not harm, through the shipped commands with default settings.

python -m benchmarks.accuracy [SET...] [--against COMMIT] [--small]

The sets are cameras, everyday, ordinary, falls, home and fight. What the models return is remembered in the
benchmarks' cache folder, so only pictures that they have not seen take time. With --against, that commit is scored
too, and each event that differs is listed: - for one that only it has, and + for one that only this checkout has.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.rig import CACHE, DATA, hardware, records, small_detector_folder
from sensor.core.cores import ONE_THREAD_EACH, usable_cores
from sensor.core.files import replacing
from tests.support.command import MODEL_CACHE

CHECKOUT = Path(__file__).parents[1]
SETS = "cameras", "everyday", "ordinary", "falls", "home", "fight"
SETTLED = "falls", "home"  # each camera's files run twice, and the second run counts
FALL = "falling down"


class Code:
    """The product as a commit has it, or with None as this checkout has it."""

    def __init__(self, commit=None):
        self._commit = commit and git("rev-parse", "--verify", f"{commit}^{{commit}}").strip()
        self.folder = CACHE / "commits" / self._commit if commit else CHECKOUT
        if not self.folder.exists():
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.folder.parent) as draft:
                git("archive", "-o", archive := Path(draft, "code.tar"), self._commit, "sensor", "models")
                with tarfile.open(archive) as files:
                    files.extractall(Path(draft, "code"), filter="data")
                Path(draft, "code").rename(self.folder)

    def events(self, name):
        """Returns the file of a set's events. A commit's are made once."""
        path = (self.folder if self._commit else CACHE) / f"accuracy-{name}-{machine()}.jsonl"
        if not (self._commit and path.exists()):
            with ThreadPoolExecutor(usable_cores()) as pool, replacing(path) as draft:
                draft.write_bytes(b"".join(pool.map(lambda share: self._play(name, *share), shares(name))))
        return path

    def _play(self, name, camera, files):
        arguments = [*files, "--actions-file", DATA / name / "actions.txt"]
        if name == "fight":
            return self.run("label", *arguments)
        if name not in SETTLED:
            return self.run("analyze", *arguments, "--tracks")
        with tempfile.TemporaryDirectory() as folder:
            return [self.run("analyze", *arguments, "--camera", camera, "--data-dir", folder) for _ in range(2)][-1]

    def run(self, *arguments):
        paths = os.pathsep.join(map(str, [self.folder, MODEL_CACHE]))
        cache = {"PYTHONPATH": paths, "SENSOR_MODEL_CACHE": str(CACHE / f"models-{machine()}.sqlite3")}
        return sensor(*arguments, cwd=self.folder, env=os.environ | ONE_THREAD_EACH | cache)


def machine():
    """Processors round differently, so results are kept apart for each kind."""
    return hashlib.sha1(hardware().encode()).hexdigest()[:8]


def git(*arguments):
    result = subprocess.run(["git", *arguments], cwd=CHECKOUT, capture_output=True, text=True)
    return sys.exit(result.stderr) if result.returncode else result.stdout


def sensor(*arguments, **options):
    result = subprocess.run([sys.executable, "-m", "sensor", *arguments, "--json"], capture_output=True, **options)
    return sys.exit(result.stderr.decode()) if result.returncode else result.stdout


def shares(name):
    """Returns the set's files in lists that can run side by side, each with its camera."""
    videos = sorted(records(DATA / name).values(), key=lambda video: video["file"])
    if name in SETTLED:
        cameras = defaultdict(list)
        for video in videos:
            cameras[video.get("camera", name)].append(DATA / name / video["file"])
        return list(cameras.items())
    files = [DATA / name / video["file"] for video in sorted(videos, key=lambda video: video["duration"])]
    return [(None, share) for job in range(usable_cores()) if (share := files[job :: usable_cores()])]


def figures(name, events):
    """This checkout scores, whichever code has run."""
    options = ["--unit", "proposals", "--alarm", FALL] * (name in SETTLED)
    report = json.loads(sensor("eval", events, DATA / name / "truth.json", *options))
    if name == "fight":
        labels = report["scores"]["labels"]
        return {"AUROC": labels["auroc"], "fights named, %": labels["named"], "others, %": labels["false_names"]}
    if name in SETTLED:
        scores = report["scores"]["proposals"]
        named = {"names right, %": scores["names_right"]} if name == "home" else {}
        return {"falls caught": scores["caught"], "false falls": scores["false_alarms"]} | named
    alarms = report["alarms"]
    caught = {f"caught of {alarms['to_catch']}": alarms["caught"]} if alarms["to_catch"] else {}
    false = {"false alarms": alarms["false_alarms"], "an hour": alarms["false_per_hour"]}
    false["of them falls"] = sum(each["phrase"] == FALL for each in alarms["false"])
    return caught | false | ({"IDF1": report["tracks"]["idf1"]} if report.get("tracks") else {})


def told(lines):
    """Counts what the events say, leaving out ids, scores and boxes, which differ from run to run or mean little."""
    found = Counter()
    for event in map(json.loads, lines):
        if event.get("type") != "tracks":
            phrases = sorted({action["name"] for action in event.get("actions") or ()})
            span = "-".join(f"{event[edge]:.1f}" for edge in ("start", "end") if event.get(edge) is not None)
            words = event.get("type", "label"), span, event.get("kind"), ", ".join(phrases)
            found[event["source"], round(event.get("at", 0), 1), " ".join(filter(None, words))] += 1
    return found


def differences(old, new):
    """Returns a line for each event that only one of the two runs has, in the order of files and time."""
    old, new = told(old), told(new)
    changes = [(*event, sign) for sign, only in (("-", old - new), ("+", new - old)) for event in only.elements()]
    return [f"{sign} {source} at {at} s: {what}" for source, at, what, sign in sorted(changes)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET")
    parser.add_argument("--against", metavar="COMMIT", help="as git names it, such as HEAD or main")
    parser.add_argument("--small", action="store_true", help="with the small detector, from the sets' copy")
    arguments = parser.parse_args()
    if arguments.small and arguments.against:
        parser.error("a commit's events are remembered for the default detector only; leave out --small or --against")
    if arguments.small:
        os.environ["ACTION_SENSOR_MODELS_DIR"] = str(small_detector_folder())
    if unknown := set(arguments.sets) - set(SETS):
        parser.error(f"there is no set '{min(unknown)}'; choose among {', '.join(SETS)}")
    CACHE.mkdir(parents=True, exist_ok=True)
    versions, summary = [*([Code(arguments.against)] if arguments.against else []), Code()], [hardware()]
    for name in arguments.sets or SETS:
        runs = [code.events(name) for code in versions]
        if arguments.against:
            for line in differences(*(run.read_text().splitlines() for run in runs)):
                print(f"{name} {line}", flush=True)
        scores = [figures(name, run) for run in runs]
        values = {what: " → ".join(f"{each[what]:.3g}" for each in scores) for what in scores[-1]}
        summary.append(f"{name:9} {'; '.join(f'{what}: {value}' for what, value in values.items())}")
    print(*summary, sep="\n")


if __name__ == "__main__":
    main()
