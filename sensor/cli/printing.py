"""Events on stdout, and progress on stderr."""

import json
import os
import sys

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from sensor.core.events import EventMap


def print_event(event: EventMap, as_json: bool, with_box: bool = False) -> None:
    line = f"{json.dumps(event) if as_json else describe(event, with_box)}\n"
    # Past stdout's buffer, whose lock would hang the exit if a reader had stalled; but a progress bar needs to see it.
    if sys.stdout is sys.__stdout__:
        os.write(1, line.encode())
    else:
        sys.stdout.write(line)


def describe(event: EventMap, with_box: bool = False) -> str:
    kind = event["type"]
    details = []
    if "start" in event:
        end = "" if event.get("end") is None else _clock(event["end"])
        details.append(f"{_clock(event['start'])} - {end:7}")
    if kind == "closed":
        details.append(f"score {event['score']:.2f}")
    elif kind == "status":
        details.append(event["state"] + (f": {event['reason']}" if event.get("reason") else ""))
    elif kind == "state":
        details.append(f"{event['name']} is {event['value']}  (at {_clock(event['at'])})")
    elif kind == "object":
        who = f" with {', '.join(actor[:4] for actor in event['actors'])} there" if event["actors"] else ""
        details.append(f"{event['object'][:4]} was {event['change']}{who}  (at {_clock(event['at'])})")
    elif "rule" in event:
        details.append(f"{event['rule']}: {event.get('reason') or event['text']}")
        details += [f"(at {_clock(event['at'])})"] if kind == "alert" else []
        details += [f"[assistant: {event['answer']}]"] if event.get("answer") else []
        details += [f"“{event['description']}”"] if kind == "alert" and event.get("description") else []
    elif "labels" in event:
        details.append(describe_name(event))
    elif "actor" in event:
        details.append(f"{event['class'] or event['kind']} {event['actor'][:4]}")
        details += [_describe_actions(event["actions"])] if event["actions"] else []
    elif kind == "tracks":
        details.append(", ".join(f"{each['kind']} {each['actor'][:4]}" for each in event["actors"]))
    if event.get("not_actions"):
        details.append(f"not: {', '.join(event['not_actions'])}")
    if event.get("withheld"):
        details.append(f"withheld: {_describe_actions(event['withheld'])}")
    if event.get("zones") and "rule" not in event:
        details.append(f"in {', '.join(event['zones'])}")
    if with_box and event.get("box"):
        details.append(f"box {' '.join(f'{side:.2f}' for side in event['box'])}")
    if event.get("stored") is False:
        details.append("[not stored]")
    line = f"{event.get('camera', '')}  {kind:9} {'  '.join(details)}".rstrip()
    return printable(line)


def printable(line: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in line)


def describe_name(event: EventMap) -> str:
    scores = {label["name"]: label["score"] for label in event["labels"]}
    if event.get("actions"):
        return _describe_actions(event["actions"])
    if event["action"] in scores:
        return f"{event['action']} ({scores[event['action']]:.2f})"
    if not scores:
        return f"(unnamed: {event.get('error')})"
    name, score = next(iter(scores.items()))
    return f"(no match; nearest: {name}, {score:.2f})"


def _describe_actions(actions: list[EventMap]) -> str:
    best = {action["name"]: action["score"] for action in reversed(actions)}  # several actors may do the same
    return ", ".join(f"{name} ({best[name]:.2f})" for name in sorted(best, key=lambda name: -best[name]))


def progress_bar() -> Progress:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=sys.stdout.isatty()
    )


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours = f"{minutes // 60}:" if minutes >= 60 else ""
    return f"{hours}{minutes % 60:02}:{tenths / 10:04.1f}"
