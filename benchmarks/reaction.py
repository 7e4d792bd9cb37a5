"""How soon a fall is first named, on `falls` with the five alarm phrases.

python -m benchmarks.reaction [plain] [panned] [shaken]
"""

import json
import math
import sys
from pathlib import Path
from statistics import median

from benchmarks.cameras import ALARMS, analyze
from benchmarks.rig import DATA, hardware, records
from benchmarks.variants import varied

FALL = "falling down"


def names_a_fall(event):
    return event["type"] != "gone" and FALL in [action["name"] for action in event.get("actions", ())]


def report(what, delays):
    caught = sum(map(math.isfinite, delays))
    each = sorted(round(delay, 2) for delay in delays)
    print(f"{what}: caught {caught} of {len(delays)}, median {median(delays):.2f} s; {each}")


def recorded(variant):
    """In stream time, each file as a fresh camera. A miss counts as never."""
    folder = DATA / "falls" if variant == "plain" else varied("falls", variant)
    starts = {video["file"]: video["annotations"][0]["segment"][0] for video in records(folder).values()}
    printed = analyze(f"reaction-{variant}", [folder / file for file in starts], *ALARMS).read_text()
    delays = dict.fromkeys(starts, math.inf)
    for event in filter(names_a_fall, map(json.loads, printed.splitlines())):
        file = Path(event["source"]).name
        delays[file] = min(delays[file], event["at"] - starts[file])
    report(variant, list(delays.values()))


if __name__ == "__main__":
    parts = "plain", "panned", "shaken"
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    print(hardware())
    for part in sys.argv[1:] or parts:
        recorded(part)
