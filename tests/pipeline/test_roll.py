from msgspec.structs import asdict, replace

from sensor.core.events import Action, Appeared, Changed, Gone
from sensor.naming.jobs import ActorName
from sensor.pipeline.roll import Roll
from tests.support.events import new_event

BOX = [0.1, 0.2, 0.3, 0.9]
APPEARED = Appeared(
    camera="door", source="door.mp4", at=1, start=0.5, actor="a", kind="other", word=None, box=BOX, zones=[], actions=[]
)
IN_THE_PORCH = replace(Changed(**asdict(APPEARED)), at=3, zones=["porch"])
GONE = Gone(**asdict(APPEARED), end=9, path=[])


def name(at, kind="other", **scores):
    return [ActorName("a", at, kind, BOX, [Action(*pair) for pair in scores.items()])]


def test_only_a_new_set_of_actions_is_a_change_and_gone_has_them_all():
    roll = Roll()
    roll.completed(APPEARED)
    told = [roll.named(each) for each in (name(2, falling=0.5), name(3, falling=0.9), name(4, lying=0.7))]
    assert [len(changes) for changes in told] == [1, 0, 1]
    assert roll.completed(GONE).actions == [Action("falling", 0.9), Action("lying", 0.7)]
    assert roll.named(name(10, walking=0.8)) == []


def test_a_change_of_zone_keeps_the_labelers_kind_and_actions():
    roll = Roll()
    roll.completed(APPEARED)
    roll.named(name(2, "animal", sleeping=0.6))
    changed = roll.completed(IN_THE_PORCH)
    assert (changed.kind, changed.zones, changed.actions) == ("animal", ["porch"], [Action("sleeping", 0.6)])
    assert roll.completed(replace(IN_THE_PORCH, kind="person")).kind == "person"


def test_a_likeness_of_a_person_is_an_other_until_it_shows_life():
    roll = Roll()
    roll.completed(new_event("appeared"))
    told = [roll.named([ActorName("a", 1, "person", [0, 0, 1, 1], [], is_a_likeness=each)]) for each in (True, False)]
    assert [(event.kind, event.word) for (event,) in told] == [("other", None), ("person", "person")]
