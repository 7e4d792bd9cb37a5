"""People on the floor, through `analyze` with default settings. Each fall runs as it is, and mirrored.

python -m benchmarks.lying

  already lying   only the fall's last frame, held: is the person named as lying?
  stays down      the fall, and then its last frame: does a rule of 15 s fire, with no all-clear?
"""

import json

from benchmarks.cameras import analyze
from benchmarks.rig import CACHE, DATA, hardware
from tests.support.falls import FALL, LYING, already_lying, falls_in, staying_down

RULES = f"""actions = ["{FALL}", "{LYING}"]
rules.alarm.actions = ["{FALL}", "{LYING}"]
rules.stays-down = {{kinds = ["person"], actions = ["{FALL}", "{LYING}"], for_seconds = 15}}
"""
PARTS = {
    "already lying": ("alarm", lambda fall, path, mirrored: already_lying(fall, path, 10, mirrored)),
    "stays down": ("stays-down", lambda fall, path, mirrored: staying_down(fall, path, 9, 25, mirrored)),
}


def main():
    print(hardware())
    (folder := CACHE / "lying").mkdir(parents=True, exist_ok=True)
    (config := folder / "sensor.toml").write_text(RULES)
    for part, (rule, make) in PARTS.items():
        files = []
        for fall in falls_in(DATA):
            for mirrored in (False, True):
                files.append(path := folder / f"{rule}-{fall.name}{'-mirrored' * mirrored}.mp4")
                if not path.exists():
                    make(fall, path, mirrored)
        events = [json.loads(line) for line in analyze(rule, files, "--config", config).read_text().splitlines()]
        fired = {event["source"] for event in events if event["type"] == "alert" and event["rule"] == rule}
        cleared = {event["source"] for event in events if event["type"] == "cleared" and event["reason"] == "ended"}
        print(f"{part}: {len(fired)} of {len(files)} alert; {len(cleared)} get a false all-clear")
        for file in files:
            if file.name not in fired or file.name in cleared:
                print(f"  {file.stem}: {'all-clear' if file.name in cleared else 'silent'}", flush=True)


if __name__ == "__main__":
    main()
