"""What operators have made of each alert. It is kept in the journal, and expires with the alert."""

import json
import sqlite3
from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Literal

from sensor.storage.past import Past

Verdict = Literal["right", "wrong"]

_SEQS = "SELECT value FROM json_each(:seqs)"


@dataclass(frozen=True)
class Review:
    seen: bool = False
    verdict: Verdict | None = None  # unless it is a mark, which can be changed in other ways too
    pinned: bool = False


def review_of(past: Past, seq: int) -> Review:
    rows = past.rows("SELECT seen, verdict, pinned FROM reviews WHERE seq = :seq", seq=seq)
    return next((Review(bool(seen), verdict, bool(pinned)) for seen, verdict, pinned in rows), Review())


def amend(database: sqlite3.Connection, seqs: Collection[int], **changes: bool | Verdict | None) -> None:
    """Only the fields that are given change, so two operators never undo each other's."""
    assert changes.keys() <= asdict(Review()).keys()
    values = {"seqs": json.dumps(list(seqs)), **changes}
    database.execute(f"INSERT OR IGNORE INTO reviews (seq) SELECT seq FROM events WHERE seq IN ({_SEQS})", values)
    for name in changes:
        database.execute(f"UPDATE reviews SET {name} = :{name} WHERE seq IN ({_SEQS})", values)
