"""Answers "what came after this seq?". docs/events.md describes the exchange."""

from typing import Any

import msgpack

from sensor.storage.journal import Journal

PAGE_EVENTS = 500
LISTED_IDS = 100
MAX_SEQ = 2**63 - 1


def answer(packed: bytes, journal: Journal) -> dict[str, Any]:
    try:
        request = msgpack.unpackb(packed)
        after, known = request["after"], request.get("journal")
        if type(after) is not int or not 0 <= after <= MAX_SEQ or not isinstance(known, str | None):
            raise TypeError
    except (ValueError, TypeError, KeyError):
        return {"error": 'send a msgpack map such as {"after": 0, "journal": nil}'}
    page = journal.after(after, PAGE_EVENTS)
    earlier = journal.earlier_ids()
    different = after > (page.newest if known in (None, page.journal) else earlier.get(known, -1))
    if different:
        after, page = 0, journal.after(0, PAGE_EVENTS)
    # A page has no hole, so a reader learns of each one from `expired`.
    first = page.events[0].seq if page.events else page.newest + 1
    events = [event for index, event in enumerate(page.events) if event.seq == first + index]
    return {
        "journal": page.journal,
        "newest": page.newest,
        "different_journal": different,
        **({"earlier": dict(list(earlier.items())[-LISTED_IDS:])} if different and earlier else {}),
        "expired": first - after - 1,
        "events": events,
    }
