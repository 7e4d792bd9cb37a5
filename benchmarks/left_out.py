"""Scores each camera at the lowest threshold that gives the others their fewest errors, all from one run."""

import json
import subprocess
import sys
from collections import Counter

THRESHOLDS = [step / 20 for step in range(3, 15)]


def camera_of(video):
    """The files walkway-01 and walkway-02 are of one camera. Those named night-* are not."""
    return video if video.startswith("night-") else video.split("-")[0]


def each_left_out(events, truth, flags):
    """How many events there are to catch, how many were missed, and how many false alarms were raised."""
    reports = {threshold: _scored_at(threshold, events, truth, flags) for threshold in THRESHOLDS}
    misses, false = (
        {threshold: Counter(camera_of(each["video"]) for each in report[key]) for threshold, report in reports.items()}
        for key in ("misses", "false")
    )
    for threshold in THRESHOLDS:
        print(f"  at {threshold:.2f}: {misses[threshold].total()} missed, false {dict(false[threshold])}")
    chosen = {}
    for camera in sorted({camera_of(video) for video in json.loads(truth.read_text())["database"]}):
        errors = {each: misses[each] + false[each] for each in THRESHOLDS}
        elsewhere = {each: count.total() - count[camera] for each, count in errors.items()}
        chosen[camera] = min(THRESHOLDS, key=elsewhere.get)
    print(f"  thresholds chosen, for so many cameras: {dict(Counter(chosen.values()))}")
    totals = (sum(counts[threshold][camera] for camera, threshold in chosen.items()) for counts in (misses, false))
    return reports[THRESHOLDS[0]]["to_catch"], *totals


def _scored_at(threshold, events, truth, flags):
    def passing(event):
        actions = [action for action in event.get("actions", ()) if action["score"] >= threshold]
        return event | {"actions": actions, "action": actions[0]["name"] if actions else None}

    kept = events.with_suffix(".passing.jsonl")
    kept.write_text("".join(f"{json.dumps(passing(json.loads(line)))}\n" for line in events.read_text().splitlines()))
    line = [sys.executable, "-m", "sensor", "eval", kept, truth, *flags, "--json"]
    return json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout)["alarms"]
