"""Made-up counts of a shop, stored as the daemon would store them."""

from contextlib import closing

import numpy as np

from sensor.counts.figures import MAP_SHAPE, PICTURE, Counts, Figures, Tally
from sensor.counts.periods import HOUR, date_of, day_span, hour_of, next_hour
from sensor.counts.store import CountWriter
from sensor.rules.schedule import local_time, unix_time


def store(folder, counts):
    with closing(CountWriter(folder, 10)) as writer:
        writer.add(counts)


def store_hour(folder, when, timezone, camera="door", watched=HOUR, visits=0, left=0, zone="porch", line="gate"):
    """Each visit lasts a minute, and everyone who went left came back but one."""
    counts, utc = Counts(), unix_time(when, timezone) if isinstance(when, str) else when
    stays = {"person": Figures(visits=visits, peak=2, seconds=60.0 * visits, dwell=60.0 * visits)} if visits else {}
    crossings = {"person": Figures(left=left, right=left - 1)} if left else {}
    tallies = {PICTURE: Tally(watched, stays), (zone, ""): Tally(watched, stays), ("", line): Tally(watched, crossings)}
    counts.hours[camera, hour_of(utc, timezone)] = tallies
    counts.maps[camera, day_span(date_of(utc, timezone), timezone)[0], "person"][20, 10] = 60.0 * visits
    store(folder, counts)


def store_busy_days(folder, camera, places, until, days, timezone):
    """People and vehicles at every place in every hour, most of them by day."""
    counts, random, hour = Counts(), np.random.default_rng(0), hour_of(until - days * 24 * HOUR, timezone)
    while hour < until:
        local = local_time(hour, timezone)
        usual = (80 + 15 * local.weekday()) * np.exp(-(((local.hour - 14) / 4) ** 2))
        for place in places:
            counts.hours[camera, hour][place].watched = float(HOUR)
            for kind, share in (("person", 1), ("vehicle", 0.1)):
                one, other = (1 + random.poisson(usual * share, 2)).tolist()
                seconds = one * random.uniform(20, 60)
                figures = Figures(one, other) if place[1] else Figures(0, 0, one, 1 + one // 20, seconds, seconds)
                counts.hours[camera, hour][place].kinds[kind] = figures
                if local.hour == 12 and place == PICTURE:
                    day = day_span(local.date(), timezone)[0]
                    counts.maps[camera, day, kind][MAP_SHAPE[0] // 2 :] += random.exponential(9, MAP_SHAPE[1])
        hour = next_hour(hour, timezone)
    store(folder, counts)
