"""Finds the past alerts that a wrong mark would have withheld, by naming their stored pictures again with it."""

import numpy as np

from sensor.config.names import plain
from sensor.config.phrases import Phrase
from sensor.config.settings import Settings
from sensor.core.events import Alert
from sensor.naming import records
from sensor.naming.contracts import Scorer
from sensor.naming.decider import Decider, Verdict
from sensor.naming.observations import of_view
from sensor.naming.registry import decider_for, labeler_of
from sensor.naming.teaching.lessons import Lessons, Marked
from sensor.naming.teaching.lessons_store import TAUGHT_MARKS, marked
from sensor.storage.marking import Draft, PastAlert
from sensor.storage.marks import Marks


def withheld_alerts(settings: Settings, draft: Draft, past: list[PastAlert]) -> list[Alert]:
    """Takes the alerts that `marking.other_alerts` found comparable, of which there must be one at least."""
    mark, marks = draft.mark, Marks(settings.data_folder())
    settings = settings.model_copy(update={"labeler": draft.samples[0].space.partition("/")[0]})
    scorer, key = labeler_of(settings).open_scorer(settings), plain(mark.phrase)
    listed = (each for each in settings.phrases(mark.camera) if plain(each.name) == key)
    phrase = next(listed, None) or Phrase(name=mark.phrase)
    others = [each for each in marks.in_force(mark.camera, mark.phrase) if each.id != mark.id][: TAUGHT_MARKS - 1]
    earlier = [marked(scorer, each, marks.samples(each.mark)) for each in others]
    new = marked(scorer, mark, draft.samples)

    def withheld_by(taught: list[Marked]) -> set[str]:
        decider = decider_for((phrase,), settings, scorer, Lessons(scorer, {key: lambda: taught}))
        return {each.alert.alert for each in past if _is_withheld(each, scorer, decider)}

    # What it withholds alone, and what it withholds only together with earlier marks.
    found = withheld_by([new, *(each for each in earlier if each.right)])
    found |= withheld_by([new, *earlier]) - withheld_by(earlier) if earlier else set()
    return [each.alert for each in past if each.alert.alert in found]


def _is_withheld(past: PastAlert, scorer: Scorer, decider: Decider) -> bool:
    own: list[Verdict] = []
    for stored, corners in past.records:
        record = records.unpack([stored.vector], scorer.dtype)[0]
        viewed = of_view(record)
        record["box"][viewed] = corners or np.nan  # older records have no box of the whole view
        # An actor's own events take no account of the whole view.
        for rows in (record, record[~viewed]) if 0 < viewed.sum() < len(record) else (record,):
            verdicts = decider.summarize(rows, scorer.score(rows, decider.phrases))
            own += (verdict for verdict in verdicts if verdict.actor in past.actors)
    taught = max((each.scores[0] for each in own), default=0)
    untaught = max((each.untaught[0] for each in own), default=0)
    return bool(taught < min(decider.thresholds[0], untaught))  # the threshold may have been lower when it fired
