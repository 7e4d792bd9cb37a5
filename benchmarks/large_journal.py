"""Makes a data folder of any size, from copies of the events and records that `analyze` stores for real footage.

The journal has the format of the installation that COMMAND runs, which must be 2 or later.
"""

import hashlib
import itertools
import re
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.rig import DATA
from sensor.core.events import Embedding, EpisodeEvent, TimedEvent, pack, unpack
from sensor.naming import records
from sensor.naming.encoders import siglip
from sensor.naming.scorers.image_text import row_type
from sensor.storage import schema
from sensor.storage.attendance import participations
from sensor.storage.elapsed import DAY
from sensor.storage.journal import JournalEntry
from tests.support.command import COMMAND

VIDEOS = [
    *(DATA / "cameras" / f"{name}.mp4" for name in ("hall", "mall", "lab", "night-door", "station", "sofa", "cat")),
    *(DATA / "cameras" / f"{name}.mp4" for name in ("flat-b", "flyover", "walkway-01")),
    *(DATA / "ordinary" / f"{name}.mp4" for name in ("arcade", "gate-visit")),
]
CAMERA_SETTINGS = "".join(f'cameras."{each.stem}" = {{ source = "{each}", record = false }}\n' for each in VIDEOS)
RULES = 'rules.someone = { kinds = ["person"] }\nrules.walker = { actions = ["walking"] }'
CAMERAS = [f"camera{index}" for index in range(8)]
DAYS = 30
ID = re.compile(rb"(?<=\xb0)[0-9a-f]{16}")  # as msgpack writes it
PROPOSALS_AT_ONCE = 5000


def make(folder, proposals, long=False):
    """Fills the last days with so many proposals. With `long`, the later nine tenths are one episode."""
    folder.mkdir(0o700, parents=True)
    with tempfile.TemporaryDirectory() as real:
        (config := Path(real) / "sensor.toml").write_text(CAMERA_SETTINGS + RULES)
        command = [*COMMAND, "analyze", *VIDEOS, "--config", config, "--data-dir", real]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        shutil.copy(Path(real) / schema.FILE_NAME, folder)
    random, began = np.random.default_rng(0), time.time() - DAYS * DAY
    with closing(sqlite3.connect(folder / schema.FILE_NAME)) as database:  # opened plainly, so it is not migrated
        originals, seq, made = _recordings(database), 0, 0
        database.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000; DELETE FROM events"
        )
        for number, original in enumerate(itertools.cycle(originals)):
            in_one = long and made > proposals // 10
            camera, start_utc = CAMERAS[0 if in_one else number % len(CAMERAS)], began + made / proposals * DAYS * DAY
            events = [
                _copy(event, number, seq + index, camera, start_utc, in_one)
                for index, (event, *_) in enumerate(original, 1)
            ]
            ids = {old: _new_id(old, number) for event, *_ in original for old in ID.findall(pack(event))}
            for event, (_, record, places), actors in zip(events, original, participations(events), strict=True):
                JournalEntry(event, record and _changed(record, places, ids, random), actors).insert(database)
                seq, made = event.seq, made + bool(record)
                if record and made % PROPOSALS_AT_ONCE == 0:
                    database.commit()
                if made == proposals:
                    database.execute("UPDATE journal SET last_seq = ?", (seq,))
                    database.commit()
                    return


def _recordings(database):
    """Returns each recording's events, each with its record and the places of that record's vectors."""
    rows = database.execute("SELECT camera, body, space, vector FROM events LEFT JOIN embeddings USING (seq)")
    return [
        [
            (unpack(body), space and Embedding(space, vector), space and _places(vector))
            for _, body, space, vector in own
        ]
        for _, own in itertools.groupby(rows, key=lambda row: row[0])
    ]


def _places(record):
    vectors = records.unpack([record], row_type(siglip.WIDTH, siglip.MOTION_WIDTH))[0]["vector"]
    # A record may leave out the zeros that a vector ends in.
    found = {record.index(vector.tobytes().rstrip(b"\0")) for vector in vectors}
    return np.add.outer(sorted(found), np.arange(siglip.WIDTH - 8)).ravel()


def _new_id(old, number):
    return hashlib.sha256(b"%s %d" % (old, number)).hexdigest()[:16].encode()


def _copy(event, number, seq, camera, start_utc, in_one):
    """Returns the event as a live camera would have told it, with ids of its own."""
    journal, event = event.journal, unpack(ID.sub(lambda old: _new_id(old[0], number), pack(event)))
    fields = {"journal": journal, "seq": seq, "camera": camera, "analyzed": False, "at_utc": start_utc + event.at}
    if isinstance(event, TimedEvent):
        end = getattr(event, "end", None)
        fields |= {"start_utc": start_utc + event.start, "end_utc": end and start_utc + end}
    return replace(event, **fields | ({"episode": "0" * 16} if in_one and isinstance(event, EpisodeEvent) else {}))


def _changed(record, places, ids, random):
    """Returns the record with its actors' new ids, and with each number of its pictures moved by up to one level."""
    packed = record.vector
    for old, new in ids.items():
        packed = packed.replace(old, new)
    levels = np.frombuffer(packed, np.int8).copy()
    levels[places] = (levels[places] + random.integers(-1, 2, len(places), np.int16)).clip(-127, 127)
    return Embedding(record.space, levels.tobytes())
