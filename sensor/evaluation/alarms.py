"""Scores every phrase as an alarm, by the annotations that it catches and the times it is raised for nothing."""

from collections.abc import Collection, Mapping

from sensor.evaluation.measures import Scores
from sensor.evaluation.observations import Observations
from sensor.evaluation.segments import Segment
from sensor.evaluation.truth import Truth

LEEWAY = 3.0  # seconds by which a naming may miss its annotation
REPEAT = 10.0  # seconds for which a false alarm covers later ones of its phrase


def alarm_scores(truth: Truth, seen: Mapping[str, Observations], watched: Mapping[str, Collection[str]]) -> Scores:
    """Where a video's `watched` phrases are known, annotations of other phrases are not there to be caught."""
    to_catch, misses, false = 0, [], []
    for name, video in truth.videos.items():
        namings = seen.get(name, Observations()).namings
        notes = [note for note in truth.segments[name] if name not in watched or note.label in watched[name]]
        to_catch += len(notes)
        misses += [_entry(name, note) for note in notes if not any(_meets(naming, note) for naming in namings)]
        unfounded = [
            naming
            for naming in namings
            if naming.label not in video.unsure and not any(_meets(naming, note) for note in truth.segments[name])
        ]
        false += [_entry(name, naming) for naming in _without_repeats(unfounded)]
    return {
        "to_catch": to_catch,
        "caught": to_catch - len(misses),
        "false_alarms": len(false),
        "false_per_hour": round(len(false) / truth.hours, 2),
        "misses": misses,
        "false": false,
    }


def _meets(naming: Segment, note: Segment) -> bool:
    return naming.label == note.label and round(max(note.start - naming.end, naming.start - note.end), 6) <= LEEWAY


def _without_repeats(namings: list[Segment]) -> list[Segment]:
    counted: list[Segment] = []
    last: dict[str | None, float] = {}
    for naming in sorted(namings, key=lambda naming: naming.start):
        if naming.label not in last or round(naming.start - last[naming.label], 6) > REPEAT:
            last[naming.label] = naming.start
            counted.append(naming)
    return counted


def _entry(video: str, segment: Segment) -> Scores:
    return {"video": video, "start": segment.start, "end": segment.end, "phrase": segment.label}
