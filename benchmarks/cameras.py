"""Alarms and actors on real cameras, through `analyze` and `eval` with default settings.

python -m benchmarks.cameras [PART...] [--files PATTERN...] [--jobs N]

  plain                 `cameras`: alarms, IDF1, kinds, and the delay of `appeared`
  mirrored, half, dark  the same, altered and encoded again; these run only when named
  distant, night        harder changes, of the files with something to catch; only when named
  left-out              each camera at the threshold that the others choose; only when named
  quiet                 false alarms for the same phrases on `fixed`, `idle` and `traffic`
  pace                  walking against running on `fixed`
  loop                  `traffic` looped for ten minutes, with its zone

SENSOR_DATA names the folder of sets. The events of each run are kept in the benchmarks' cache folder.
The exit status is 1 if a target is missed.
"""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from functools import partial
from math import ceil
from typing import NamedTuple

from benchmarks.left_out import THRESHOLDS, each_left_out
from benchmarks.rig import ALARMS, CACHE, COMMAND, DATA, hardware, records, zone_of
from benchmarks.variants import varied
from sensor.evaluation.predictions import from_events
from sensor.evaluation.segments import Segment, overlaps
from tests.support.programs import program

ALTERED = "mirrored", "half", "dark"
HARDER = "distant", "night"
PACES = {"walking": {"walking"}, "running": {"running"}, "jogging": {"walking", "running"}}
LOOP_SECONDS = 600


class Row(NamedTuple):
    what: str
    figure: float | None
    least: float | None = None
    most: float | None = None

    @property
    def target(self):
        return (
            f"at least {self.least}" if self.least is not None else "" if self.most is None else f"at most {self.most}"
        )

    @property
    def missed(self):
        if self.figure is None:
            return bool(self.target)
        return (self.least is not None and self.figure < self.least) or (
            self.most is not None and self.figure > self.most
        )


def analyze(run, files, *flags, jobs=1):
    """Each file as a fresh camera. Returns the file of their events."""

    def events(share):
        line = [*COMMAND, "analyze", *map(str, [*share, *flags]), "--json"]
        return subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout

    files = sorted(files, key=lambda file: file.stat().st_size)  # so that the shares take about as long
    with ThreadPoolExecutor(jobs) as pool:
        printed = b"".join(pool.map(events, filter(None, (files[job::jobs] for job in range(jobs)))))
    CACHE.mkdir(parents=True, exist_ok=True)
    (CACHE / f"{run}.jsonl").write_bytes(printed)
    return CACHE / f"{run}.jsonl"


def segments(events, unit):
    return from_events(map(json.loads, events.read_text().splitlines()))[unit]


def chosen(folder, patterns):
    videos = {name: each for name, each in records(folder).items() if any(fnmatch(name, p) for p in patterns or "*")}
    return videos or sys.exit(f"no video of {folder} matches {' '.join(patterns)}")


def alarm_report(run, folder, videos, jobs):
    """Prints each file's share of it. This installation scores, whichever one has run."""
    events = analyze(run, [folder / each["file"] for each in videos.values()], *ALARMS, "--tracks", jobs=jobs)
    paths = {name: {key: str(folder / v[key]) for key in ("file", "tracks") if key in v} for name, v in videos.items()}
    truth = events.with_suffix(".truth.json")
    truth.write_text(json.dumps({"database": {name: videos[name] | paths[name] for name in videos}}))
    line = [sys.executable, "-m", "sensor", "eval", events, truth, *ALARMS, "--json"]
    report = json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout)
    for name, video in videos.items():
        print(f"  {name:26} {video['duration']:6.1f} s  {'; '.join(findings(name, video, report))}")
    return report


def findings(name, video, report):
    def own(part, key):
        return [entry for entry in report.get(part, {}).get(key, ()) if entry["video"] == name]

    phrases = ALARMS[1].read_text().splitlines()
    if to_catch := sum(note["label"] in phrases for note in video["annotations"]):
        yield f"caught {to_catch - len(own('alarms', 'misses'))} of {to_catch}"
    yield f"{len(own('alarms', 'false'))} false"
    yield from (f"MISSED {each['phrase']} at {each['start']:.1f}" for each in own("alarms", "misses"))
    yield from (f"FALSE {each['phrase']} at {each['start']:.1f}" for each in own("alarms", "false"))
    yield from (f"NO {each['kind']}" for each in own("kinds", "missed_kinds"))
    yield from (f"INVENTED a person at {each['at']:.1f}" for each in own("kinds", "invented"))
    if tracks := report.get("tracks", {}).get("by_video", {}).get(name):
        yield f"IDF1 {tracks['idf1']:.1f}; {tracks['people_appeared']} of {tracks['people']} people appeared"


def cameras(variant, patterns, jobs):
    folder = DATA / "cameras"
    if variant != "plain":
        folder = varied("cameras", variant, list(chosen(folder, patterns)))
    report = alarm_report(f"cameras-{variant}", folder, chosen(folder, patterns), jobs)
    alarms, kinds, tracks = report["alarms"], report["kinds"], report.get("tracks", {})
    plain = variant == "plain"
    rows = [
        Row(f"caught, of {alarms['to_catch']}", alarms["caught"], least=19 if plain else 16),
        Row("false alarms", alarms["false_alarms"], most=1 if plain else 3),
        Row("false alarms an hour", alarms["false_per_hour"]),
        Row("IDF1", tracks.get("idf1"), least=62 if plain else None),
        Row("kinds found, %", kinds["kinds_found"], least=90 if plain else None),
        Row("persons invented", kinds["persons_invented"], most=0 if plain else None),
        Row("median delay of appeared, s", tracks.get("appeared_delay"), most=1 if plain else None),
    ]
    # The targets are for the whole set.
    return [Row(row.what, row.figure) for row in rows] if patterns else rows


def harder(variant, jobs):
    names = [name for name, video in records(DATA / "cameras").items() if video["annotations"]]
    folder = varied("cameras", variant, names)
    alarms = alarm_report(f"cameras-{variant}", folder, records(folder), jobs)["alarms"]
    return [Row(f"caught, of {alarms['to_catch']}", alarms["caught"]), Row("false alarms", alarms["false_alarms"])]


def left_out(jobs):
    folder, config = DATA / "cameras", CACHE / "lowest-threshold.toml"
    CACHE.mkdir(parents=True, exist_ok=True)
    config.write_text(f"labeling.threshold = {THRESHOLDS[0]}\n")
    files = [folder / video["file"] for video in records(folder).values()]
    events = analyze("cameras-lowest", files, *ALARMS, "--config", config, "--tracks", jobs=jobs)
    to_catch, missed, false = each_left_out(events, folder / "truth.json", ALARMS)
    return [Row(f"caught, of {to_catch}", to_catch - missed, least=19), Row("false alarms", false, most=1)]


def quiet(jobs):
    for name in ("fixed", "idle", "traffic"):
        report = alarm_report(f"quiet-{name}", DATA / name, records(DATA / name), jobs)
        yield Row(f"false alarms on {name}", report["alarms"]["false_alarms"], most=0)


def pace(jobs):
    """A visit has the name of the `labeled` event that overlaps it most."""
    videos = [video for video in records(DATA / "fixed").values() if video["annotations"][0]["label"] in PACES]
    files = [DATA / "fixed" / video["file"] for video in videos]
    found = segments(analyze("pace", files, "--actions", "walking, running", jobs=jobs), "proposals")
    right = []
    for video in videos:
        proposals, label = found.get(video["file"], []), video["annotations"][0]["label"]
        shared = overlaps([Segment(*note["segment"]) for note in video["annotations"]], proposals)
        names = [proposals[row.argmax()].label if row.any() else None for row in shared]
        right += [name in PACES[label] for name in names]
        print(f"  {video['file']:30} {', '.join(name or '-' for name in names)}")
    yield Row(f"visits named right, % of {len(right)}", 100 * sum(right) / len(right), least=85)


def loop():
    """An episode that never ended would touch every burst, so the episodes that begin in a loop are counted too."""
    (video,) = records(DATA / "traffic").values()
    period, path, config = video["duration"], CACHE / "traffic-looped.mp4", CACHE / "traffic.toml"
    loops = ceil(LOOP_SECONDS / period)
    CACHE.mkdir(parents=True, exist_ok=True)
    looped = "-stream_loop", str(loops - 1), "-i", DATA / "traffic" / video["file"]
    subprocess.run([program("ffmpeg"), "-v", "error", "-y", *looped, "-an", "-c", "copy", path], check=True)
    config.write_text(f"[cameras.road]\nzones.road = {zone_of(video)}\n")
    events = analyze("loop", [path], *ALARMS, "--config", config, "--camera", "road")
    episodes = segments(events, "episodes").get(path.name, [])
    touched, begun = [], []
    for start in (index * period for index in range(loops)):
        bursts = [Segment(*(start + time for time in note["segment"])) for note in video["annotations"]]
        touched.append(int(overlaps(bursts, episodes).any(axis=1).sum()))
        # From the end of the first burst, which the last one of the loop before runs into.
        begun.append(sum(bursts[0].end <= episode.start < start + period for episode in episodes))
    print(f"  bursts found in each loop: {touched}\n  episodes begun after its first burst: {begun}")
    yield Row("bursts in the first loop", touched[0], least=len(bursts))
    yield Row("bursts in the last loop", touched[-1], least=touched[0])
    yield Row("episodes begun in the last loop", begun[-1], least=begun[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--files", nargs="+", metavar="PATTERN", help="only these of `cameras`, as in 'walkway-*'")
    parser.add_argument("--jobs", type=int, default=1, help="how many files run at once")
    arguments = parser.parse_args()
    jobs = max(1, arguments.jobs)
    parts = {variant: partial(cameras, variant, arguments.files, jobs) for variant in ("plain", *ALTERED)}
    parts |= {variant: partial(harder, variant, jobs) for variant in HARDER} | {"left-out": partial(left_out, jobs)}
    parts |= {"quiet": partial(quiet, jobs), "pace": partial(pace, jobs), "loop": loop}
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part '{min(unknown)}'; choose among {', '.join(parts)}")
    print(hardware())
    missed = False
    for name in arguments.parts or ("plain", "quiet", "pace", "loop"):
        print(f"\n{name}", flush=True)
        for row in parts[name]():
            figure = "-" if row.figure is None else f"{round(row.figure, 2):g}"
            print(f"{row.what:44} {figure:>7}  {row.target}{'  MISSED' * row.missed}", flush=True)
            missed |= row.missed
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
