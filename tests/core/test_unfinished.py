import pytest

from sensor.core.events import Place, Tracks
from sensor.core.unfinished import Unfinished
from tests.support.events import new_event

# Each event, and then the open proposal, the open episodes, and the proposals that await their names.
STORY = [
    ("started", "a", "a", {"e"}, []),
    ("updated", "a", "a", {"e"}, []),
    ("closed", "a", None, {"e"}, ["a"]),
    ("started", "b", "b", {"e"}, ["a"]),
    ("cancelled", "b", None, {"e"}, ["a"]),
    ("idle", "", None, set(), ["a"]),
    ("labeled", "a", None, set(), []),
    ("started", "c", "c", {"e"}, []),
    ("cancelled", "c", None, set(), []),
]


@pytest.mark.parametrize("awaits_names", [True, False])
def test_what_is_open_after_each_event(awaits_names):
    unfinished = Unfinished(awaits_names)
    for kind, name, proposal, episodes, unlabeled in STORY:
        unfinished.note(new_event(kind, id=name))
        assert getattr(unfinished.open_proposal("door"), "id", None) == proposal
        assert unfinished.open_proposal("yard") is None and unfinished.is_open(name) == (name == proposal)
        assert unfinished.open_episodes() == episodes
        assert [closed.id for closed in unfinished.unlabeled()] == (unlabeled if awaits_names else [])
    assert not unfinished.entries


def test_an_actor_is_known_by_its_latest_event_and_ends_where_it_was_last_seen():
    unfinished, box = Unfinished(), [0.5, 0.5, 1, 1]
    unfinished.note(new_event("appeared", zones=["drive"]))
    unfinished.note(changed := new_event("changed", at=1.0, zones=["porch"]))
    unfinished.note(Tracks(camera="door", source="door.mp4", at=3.1, start=3.0, actors=[Place("a", "person", box)]))
    (gone,), copy = unfinished.actor_endings(), unfinished.copy()
    assert (gone.end, gone.box, gone.zones) == (3.0, box, ["drive", "porch"])
    unfinished.note(gone)
    assert not unfinished.actors() and not unfinished.actor_endings() and copy.actors() == [changed]
