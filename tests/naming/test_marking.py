"""What a mark is taken to be about, on made-up events."""

from contextlib import closing

from sensor.config.settings import Settings
from sensor.core.events import Embedding
from sensor.storage import marking
from sensor.storage.journal import Journal
from sensor.storage.marks import Marks
from tests.support.command import json_output, run_command
from tests.support.events import new_event


def test_an_alert_that_the_whole_view_raised_teaches_the_view_though_an_actor_joined_it(tmp_path):
    record, smoke = Embedding("space", b"record"), {"name": "smoke", "score": 0.9, "actor": None, "box": None}
    with closing(Journal(tmp_path, "sensor", Settings().journal)) as journal:
        alert = journal.append(new_event("alert", action="smoke"))
        journal.append(new_event("labeled", action="smoke", actions=[smoke]), record)
        journal.append(new_event("cleared", action="smoke", actors=["a"]))
    made = marking.mark(tmp_path, alert.alert, "smoke", right=False)
    assert (made.actors, made.score, Marks(tmp_path).samples(made.mark)) == ([None, "a"], 0.9, [record])


def test_a_mark_on_one_proposal_covers_the_whole_naming_and_what_led_up_to_it(tmp_path):
    def fall(actor):
        return [{"name": "falling", "score": 0.9, "actor": actor, "box": None}]

    parts = [[], [], fall("a"), fall("a"), fall("a"), fall("b"), fall("a")]
    with closing(Journal(tmp_path, "sensor", Settings().journal)) as journal:
        for number, withheld in enumerate(parts):
            fields = {"id": str(number) * 16, "start": 2.0 * number, "end": 2.0 * number + 2, "withheld": withheld}
            journal.append(new_event("labeled", actions=[], **fields), Embedding("space", bytes([number])))
    made = marking.mark(tmp_path, "3333", "falling", right=True)
    assert (made.actors, made.start, made.end) == (["a"], 4, 10)
    assert sorted(sample.vector[0] for sample in Marks(tmp_path).samples(made.mark)) == [1, 2, 3, 4]


def test_mark_says_so_if_no_pictures_are_stored_to_compare_or_to_teach_with(tmp_path):
    with closing(Journal(tmp_path, "sensor", Settings().journal)) as journal:
        for letter in "ab":
            journal.append(new_event("alert", alert=letter * 16, action="smoke"))
    line = "mark", "aaaa", "smoke", "--wrong", "--data-dir", tmp_path
    assert json_output(*line, "--dry-run") == [{"alerts": [], "compared": 0, "not_compared": 1, "has_pictures": False}]
    uncompared, untaught, stored = run_command(*line).stdout.splitlines()
    assert uncompared.endswith("for lack of stored pictures: 1") and untaught.startswith("No pictures")
    assert stored.endswith("wrong: smoke") and len(Marks(tmp_path).listed()) == 1
