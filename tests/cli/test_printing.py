from sensor.cli.printing import describe
from sensor.core.events import ObjectChange, State, as_map

WHEN = {"camera": "door", "source": "door", "start": 61.0, "at": 71.5}


def test_a_state_is_printed_with_its_value():
    line = describe(as_map(State(**WHEN, name="gate", value="open\x1b", zones=["drive"])))
    assert " ".join(line.split()) == "door state 01:01.0 - gate is open? (at 01:11.5) in drive"


def test_a_thing_is_printed_with_who_was_there():
    event = ObjectChange(
        **WHEN, object="ab12cd", change="left", box=[0, 0, 1, 1], zones=[], actors=["77aa88", "99bbcc"]
    )
    assert describe(as_map(event)).endswith("ab12 was left with 77aa, 99bb there  (at 01:11.5)")
