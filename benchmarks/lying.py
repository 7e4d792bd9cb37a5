"""People on the floor, through `analyze` with default settings. Each fall runs as it is, and mirrored.

python -m benchmarks.lying

  already lying   only the fall's last frame, held: is the person named as lying?
  stays down      the fall, and then its last frame: how soon is the alarm, and does a rule of 15 s fire, with no
                  all-clear? The fall begins at each frame of a step, since the sensor sees only one frame in a step
"""

import json
from itertools import product
from statistics import median

from benchmarks.cameras import analyze
from benchmarks.rig import CACHE, DATA, hardware
from sensor.core.cores import usable_cores
from tests.support.falls import FALL, FPS, LYING, already_lying, falls_in, staying_down

RULES = f"""actions = ["{FALL}", "{LYING}"]
rules.alarm.actions = ["{FALL}", "{LYING}"]
rules.stays-down = {{kinds = ["person"], actions = ["{FALL}", "{LYING}"], for_seconds = 15}}
"""
FALL_TIMES = [9 + frame / FPS for frame in range(4)]
LATE_SECONDS = 3


def main():
    print(hardware())
    (folder := CACHE / "lying").mkdir(parents=True, exist_ok=True)
    (config := folder / "sensor.toml").write_text(RULES)
    lying, falling = [], {}
    for fall, mirrored in product(falls_in(DATA), (False, True)):
        name = fall.name + "-mirrored" * mirrored
        lying.append(path := folder / f"lying-{name}.mp4")
        if not path.exists():
            already_lying(fall, path, 10, mirrored)
        for frame, at in enumerate(FALL_TIMES):
            falling[path := folder / f"falling-{name}-{frame}.mp4"] = at
            if not path.exists():
                staying_down(fall, path, at, 25, mirrored)
    report("already lying", "alarm", lying, events_of("lying", lying, config))
    events = events_of("falling", falling, config)
    report("stays down", "stays-down", falling, events)
    alarms = first_alerts("alarm", events)
    delays = [alarms[path.name] - at for path, at in falling.items() if path.name in alarms]
    late = sum(delay > LATE_SECONDS for delay in delays)
    print(f"alarm: {len(delays)} of {len(falling)}, after {median(delays):.2f} s; {late} after over {LATE_SECONDS} s")


def events_of(run, files, config):
    printed = analyze(run, files, "--config", config, jobs=usable_cores()).read_text()
    return [json.loads(line) for line in printed.splitlines()]


def first_alerts(rule, events):
    """Returns when the rule first fired in each file."""
    return {each["source"]: each["at"] for each in events[::-1] if each["type"] == "alert" and each["rule"] == rule}


def report(part, rule, files, events):
    fired = first_alerts(rule, events)
    cleared = {event["source"] for event in events if event["type"] == "cleared" and event["reason"] == "ended"}
    print(f"{part}: {len(fired)} of {len(files)} alert; {len(cleared)} get a false all-clear")
    for file in files:
        if file.name not in fired or file.name in cleared:
            print(f"  {file.stem}: {'all-clear' if file.name in cleared else 'silent'}", flush=True)


if __name__ == "__main__":
    main()
