"""Counts how many true and false alerts a rule's `ask` keeps, through `analyze` with default settings.

python -m benchmarks.assistant URL MODEL [--share 0.5] [--server-pid PID]

Each phrase of `everyday` and `ordinary` gets a rule that asks whether the phrase is what the pictures show. An alert is
true if it meets an annotation of its phrase, as a naming does. It is left out if its phrase is unsure in that file.
A key for the server goes in ACTION_SENSOR_ASSISTANT__API_KEY.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.accuracy import Code
from benchmarks.rig import DATA, hardware, records
from sensor.evaluation.alarms import LEEWAY

SETS = "everyday", "ordinary"
FILES_AT_ONCE = 12  # after which their alerts are printed


def question(phrase):
    """The same wording for all, with none tuned to the model."""
    return f"Is someone {phrase}?" if phrase.split()[0].endswith("ing") else f"Is there {phrase}?"


def settings(url, model, phrases):
    lines = ["[assistant]", f"url = {json.dumps(url)}", f"model = {json.dumps(model)}", "timeout_seconds = 300"]
    rules = (f'"{phrase}" = {{ actions = ["{phrase}"], ask = "{question(phrase)}" }}' for phrase in phrases)
    return "\n".join([*lines, "[rules]", *rules])


def truth_of(alert, video):
    notes = (note["segment"] for note in video["annotations"] if note["label"] == alert["action"])
    if any(start - LEEWAY <= alert["at"] and alert["start"] <= end + LEEWAY for start, end in notes):
        return "true"
    return "unsure" if alert["action"] in video.get("unsure", ()) else "false"


def cpu_seconds_of(pid):
    server = psutil.Process(pid)
    return sum(sum(process.cpu_times()[:2]) for process in (server, *server.children(recursive=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("model")
    parser.add_argument("--share", type=float, default=1.0, help="of each set's files, drawn with a fixed seed")
    parser.add_argument("--server-pid", type=int, help="of a server on this machine, for its CPU time an answer")
    arguments = parser.parse_args()
    server, counts = arguments.server_pid, Counter()
    before = server and cpu_seconds_of(server)
    for name in SETS:
        videos, phrases = records(DATA / name), DATA / name / "actions.txt"
        drawn = random.Random(0).sample(sorted(videos), len(videos))[: round(arguments.share * len(videos))]
        with tempfile.TemporaryDirectory() as folder:
            config = Path(folder, "sensor.toml")
            config.write_text(settings(arguments.url, arguments.model, phrases.read_text().splitlines()))
            for first in range(0, len(drawn), FILES_AT_ONCE):
                chosen = {videos[key]["file"]: videos[key] for key in drawn[first : first + FILES_AT_ONCE]}
                files = [DATA / name / file for file in chosen]
                lines = Code().run("analyze", *files, "--actions-file", phrases, "--config", config).splitlines()
                for alert in (event for event in map(json.loads, lines) if event["type"] == "alert"):
                    truth = truth_of(alert, chosen[alert["source"]])
                    counts[name, truth, alert["answer"]] += 1
                    print(alert["source"], alert["at"], alert["action"], truth, alert["answer"], sep="\t", flush=True)
        for truth in ("true", "false"):
            yes, no, unchecked = (counts[name, truth, answer] for answer in ("yes", "no", "unchecked"))
            kept = f"{yes + unchecked} of {yes + no + unchecked} {truth} alerts kept, {unchecked} of them unchecked"
            print(f"{name}, {len(drawn)} of {len(videos)} files: {kept}", flush=True)
    if server:
        print(f"{(cpu_seconds_of(server) - before) / counts.total():.1f} CPU seconds an answer; {hardware()}")


if __name__ == "__main__":
    main()
