"""Measures whether the right kinds of actors appear, and how well people are followed."""

from collections.abc import Mapping

from sensor.evaluation.measures import Scores, median_seconds, percent
from sensor.evaluation.observations import Observations
from sensor.evaluation.tracking import Following, follow
from sensor.evaluation.true_tracks import TrueTracks
from sensor.evaluation.truth import Truth


def kind_scores(truth: Truth, seen: Mapping[str, Observations]) -> Scores:
    """Counts missed kinds and invented persons, over the videos that list their `kinds`."""
    wanted, missed, invented = 0, [], []
    for name, video in truth.videos.items():
        if video.kinds is None:
            continue
        sightings = seen.get(name, Observations()).sightings
        wanted += len(video.kinds)
        missed += [{"video": name, "kind": kind} for kind in sorted(video.kinds - {each.kind for each in sightings})]
        if "person" not in video.kinds | video.unsure:
            firsts = {each.actor: each.at for each in reversed(sightings) if each.kind == "person"}
            invented += [{"video": name, "at": at} for at in sorted(firsts.values())]
    return {
        "kinds_found": percent(wanted - len(missed), wanted),
        "persons_invented": len(invented),
        "missed_kinds": missed,
        "invented": invented,
    }


def track_scores(truth: Truth, seen: Mapping[str, Observations], tracks: Mapping[str, TrueTracks]) -> Scores:
    videos = {
        name: follow(tracks[name], seen.get(name, Observations()), video.duration)
        for name, video in truth.videos.items()
        if name in tracks
    }
    return _pooled(list(videos.values())) | {"by_video": {name: _pooled([each]) for name, each in videos.items()}}


def _pooled(videos: list[Following]) -> Scores:
    boxes = sum(each.true_boxes + each.found_boxes for each in videos)
    delays = [delay for each in videos for delay in each.delays]
    return {
        "idf1": percent(2 * sum(each.same_identity for each in videos), boxes),
        "people": sum(each.people for each in videos),
        "people_appeared": len(delays),
        "appeared_delay": median_seconds(delays),
    }
