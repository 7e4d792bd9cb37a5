"""Reads what was found, from the sensor's events or from ActivityNet's results format, and writes that format."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sensor.core.events import EventMap
from sensor.evaluation.records import JsonModel, Span
from sensor.evaluation.segments import ByVideo, Segment
from sensor.evaluation.truth import Truth

Methods = dict[str, ByVideo]  # the rows of a report, by name


class PhraseScore(JsonModel):
    name: str
    score: float


class _Started(JsonModel):
    source: str
    id: str
    episode: str
    start: float
    at: float


class _Closed(_Started):
    end: float
    score: float
    action: str | None = None
    labels: tuple[PhraseScore, ...] = ()
    actions: tuple[PhraseScore, ...] = ()


class _Result(JsonModel):
    segment: Span
    score: float
    label: str | None = None


class _Results(JsonModel):
    results: dict[str, list[_Result]]


def from_events(events: Iterable[EventMap], origin: str = "events") -> Methods:
    """Returns the proposals and the episodes, by source. The events are checked, as they may be from a user's file."""
    started: dict[str, float] = {}
    episodes: dict[tuple[str, str], dict[str, Segment]] = {}
    for event in events:
        if event.get("type") == "started":
            start = _Started.checked(event, origin)
            started[start.id] = start.at
        elif event.get("type") in ("closed", "labeled"):
            final = _Closed.checked(event, origin)
            parts = episodes.setdefault((final.source, final.episode), {})
            span = Segment(final.start, final.end, final.score, started_at=started.get(final.id), closed_at=final.at)
            nearest = final.labels[0].name if final.labels else None
            actions = tuple(action.name for action in final.actions)
            parts[final.id] = replace(parts.get(final.id, span), label=final.action, nearest=nearest, actions=actions)
    methods: Methods = {"proposals": {}, "episodes": {}}
    for (source, _), parts in episodes.items():
        proposals = sorted(parts.values(), key=lambda part: part.start)
        first, last, best = proposals[0], proposals[-1], max(part.score for part in proposals)
        methods["proposals"].setdefault(source, []).extend(proposals)
        whole = Segment(first.start, last.end, best, started_at=first.started_at, closed_at=last.closed_at)
        methods["episodes"].setdefault(source, []).append(whole)
    return methods


def from_results(content: dict[str, Any], origin: str) -> ByVideo:
    results = _Results.checked(content, origin).results
    return {name: [Segment(*row.segment, row.score, row.label, row.label) for row in results[name]] for name in results}


def to_results(found: ByVideo) -> dict[str, Any]:
    def row(segment: Segment) -> dict[str, Any]:
        label = {"label": segment.label} if segment.label else {}
        return {"segment": [segment.start, segment.end], "score": segment.score, **label}

    results = {name: [row(segment) for segment in segments] for name, segments in found.items()}
    return {"version": "VERSION 1.3", "external_data": {"used": True, "details": "action-sensor"}, "results": results}


def by_video(found: ByVideo, truth: Truth) -> ByVideo:
    """Returns the same segments under the video names that the ground truth uses."""
    renamed: ByVideo = {}
    for source, name in truth.videos_of(found).items():
        renamed.setdefault(name, []).extend(found[source])
    return renamed
