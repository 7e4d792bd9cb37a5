"""Looks episodes up through `episode_index`, so that no query has to read the whole of a long one."""

import heapq
import math
from collections import Counter
from typing import NamedTuple

from sensor.storage.past import Past, Position, Selection

EVERY_PROPOSAL = "", ""


class LabeledAt(NamedTuple):
    """Where a `labeled` event stands in time. These sort in the order in which their proposals ended."""

    end: float
    seq: int
    episode: str


def latest_of_episodes(past: Past, chosen: Selection, before: Position | None, limit: int) -> list[LabeledAt]:
    """Returns the last chosen proposal of each episode, the newest first."""
    before = before or (math.inf, 0)
    tally = "SELECT 1 FROM tallies WHERE episode = episodes.episode AND name = '{0}' AND value = ifnull(:{1}, '')"
    query = f"""
        SELECT end, episode FROM episodes WHERE end >= :earliest AND start < :latest AND start <= :time
        {" AND camera = :camera" * (chosen.camera is not None)}
        {"".join(f" AND EXISTS ({tally.format(*each)})" for each in chosen.tags().items())} ORDER BY end DESC"""
    found: dict[str, LabeledAt] = {}
    newest: list[LabeledAt] = []  # a heap
    for end, episode in heapq.merge(*past.cursors(query, **chosen.parameters(), time=before[0]), reverse=True):
        if len(newest) == limit and end < newest[0].end:
            break
        if episode not in found and (moment := latest_of(past, episode, chosen)) and moment[:2] < before:
            found[episode] = moment
            (heapq.heappush if len(newest) < limit else heapq.heappushpop)(newest, moment)
    return sorted(newest, reverse=True)


def latest_of(past: Past, episode: str, chosen: Selection) -> LabeledAt | None:
    return next(iter(moments_of(past, episode, chosen, 1)), None)


def moments_of(past: Past, episode: str, chosen: Selection, limit: int) -> list[LabeledAt]:
    """Returns an episode's chosen proposals, the newest first. For speed it scans the index of the rarest tag."""
    wanted = [(name, getattr(chosen, key) or "") for name, key in chosen.tags().items()] or [EVERY_PROPOSAL]
    name, value = min(wanted, key=lambda tag: tally(past, episode, tag[0])[tag[1]]) if wanted[1:] else wanted[0]
    own = "FROM moments WHERE episode = :episode AND name = :name AND value = :value"
    query = f"""
        SELECT end, seq, episode {own} AND start < :latest {chosen.tags_sql("moments")}
        AND end BETWEEN :earliest AND ifnull((SELECT min(end) {own} AND end >= :latest), :latest)
        ORDER BY end DESC, seq DESC LIMIT :limit"""
    rows = past.rows(query, **chosen.parameters(), episode=episode, name=name, value=value, limit=limit)
    return sorted(map(LabeledAt._make, rows), reverse=True)[:limit]


def tally(past: Past, episode: str, name: str) -> Counter[str]:
    """Counts an episode's proposals by the values of a tag. The episode '' stands for all episodes."""
    query = "SELECT value, count FROM tallies WHERE episode = :episode AND name = :name AND value != '' ORDER BY value"
    counts: Counter[str] = Counter()
    for value, count in past.rows(query, episode=episode, name=name):
        counts[value] += count
    return counts


def episodes_during(past: Past, camera: str, start: float, end: float, limit: int) -> list[str]:
    query = "SELECT start, episode FROM episodes WHERE camera = :camera AND end >= :start ORDER BY end LIMIT :limit"
    return [episode for began, episode in past.rows(query, camera=camera, start=start, limit=limit) if began <= end]
