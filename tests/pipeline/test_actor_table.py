from hypothesis import given
from hypothesis import strategies as st

from sensor.actors.reports import ActorReport, ActorState
from sensor.core.events import Action, Appeared, Changed, Gone, Tracks
from sensor.naming.jobs import ActorName
from sensor.pipeline.actor_table import ActorTable
from sensor.web.boxes import LiveBoxes

BOX = [0.1, 0.2, 0.3, 0.9]


def report(table, at, kind="other", zones=(), leaves=False):
    state = [ActorState("a", kind, None if kind == "other" else kind, BOX, list(zones), 0.5, at)]
    events = table.update(ActorReport("door", "door.mp4", at, at, None, *(([], state) if leaves else (state, []))))
    return [event for event in events if not isinstance(event, Tracks)]


def name(at, kind="other", **scores):
    return [ActorName("a", at, kind, BOX, [Action(*pair) for pair in scores.items()])]


def test_only_a_new_set_of_actions_is_a_change_and_gone_has_them_all():
    report(table := ActorTable(), 1)
    told = [table.name(each) for each in (name(2, falling=0.5), name(3, falling=0.9), name(4, lying=0.7))]
    assert [len(changes) for changes in told] == [1, 0, 1]
    assert report(table, 9, leaves=True)[0].actions == [Action("falling", 0.9), Action("lying", 0.7)]
    assert table.name(name(10, walking=0.8)) == []


def test_a_change_of_zone_keeps_the_labelers_kind_and_actions():
    report(table := ActorTable(), 1)
    table.name(name(2, "animal", sleeping=0.6))
    (changed,) = report(table, 3, zones=["porch"])
    assert (changed.kind, changed.zones, changed.actions) == ("animal", ["porch"], [Action("sleeping", 0.6)])
    assert report(table, 4, "person", ["porch"])[0].kind == "person"


def test_a_false_person_is_an_other_until_it_shows_life():
    report(table := ActorTable(), 1, "person")
    told = [table.name([ActorName("a", 1, "person", BOX, [], is_false_person=each)]) for each in (True, False)]
    assert [(event.kind, event.word) for (event,) in told] == [("other", None), ("person", "person")]


@given(st.lists(st.tuples(st.booleans(), st.sampled_from(["other", "person"]), st.sets(st.sampled_from("xy")))))
def test_each_changed_says_something_new_between_one_appeared_and_one_gone(steps):
    events = report(table := ActorTable(), 0)
    for at, (is_a_name, kind, words) in enumerate(steps, 1):
        events += (
            table.name(name(at, kind, **dict.fromkeys(words, 0.5)))
            if is_a_name
            else report(table, at, kind, sorted(words))
        )
    said = [(event.kind, event.word, event.zones, {action.name for action in event.actions}) for event in events]
    assert all(before != after for before, after in zip(said, said[1:], strict=False))  # noqa: RUF007
    events += report(table, len(steps) + 1, leaves=True)
    assert [type(event) for event in events] == [Appeared, *[Changed] * (len(events) - 2), Gone]
    assert {action.name for action in events[-1].actions} == set().union(*(phrases for *_, phrases in said))


def test_the_console_can_tell_a_still_actor_from_a_hidden_one():
    table, boxes = ActorTable(), LiveBoxes()
    for at in range(1, 4):
        actors = [ActorState(id, "person", None, BOX, [], 0, seen_at) for id, seen_at in (("a", at), ("b", 1))]
        table.update(ActorReport("door", "door.mp4", at, at, None, actors, []))
        news = boxes.news(table.present(), at)
    assert [each["hidden"] for each in news["door"]] == [False, True]
