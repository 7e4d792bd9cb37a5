"""What a mark is taken to be about, on made-up events."""

from contextlib import closing

from sensor.config.settings import Settings
from sensor.core.events import Embedding
from sensor.storage import marking
from sensor.storage.journal import Journal
from sensor.storage.marks import Marks
from tests.support.events import new_event


def test_an_alert_that_the_whole_view_raised_teaches_the_view_though_an_actor_joined_it(tmp_path):
    record, smoke = Embedding("space", b"record"), {"name": "smoke", "score": 0.9, "actor": None, "box": None}
    with closing(Journal(tmp_path, "sensor", Settings().journal)) as journal:
        alert = journal.append(new_event("alert", action="smoke"))
        journal.append(new_event("labeled", action="smoke", actions=[smoke]), record)
        journal.append(new_event("cleared", action="smoke", actors=["a"]))
    made = marking.mark(tmp_path, alert.alert, "smoke", right=False)
    assert (made.actors, made.score, Marks(tmp_path).samples(made.mark)) == ([None, "a"], 0.9, [record])
