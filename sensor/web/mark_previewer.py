"""Tries a mark on past alerts. It runs in a helper process, so the daemon never holds the text model."""

from dataclasses import dataclass

from sensor.config.settings import Settings
from sensor.core.events import Alert
from sensor.storage.marking import Draft, PastAlert
from sensor.web.helper_process import HelperProcess


@dataclass(frozen=True)
class Question:
    settings: Settings
    draft: Draft
    past: list[PastAlert]


class MarkPreviewer:
    _helper: HelperProcess | None = None

    def ask(self, question: Question) -> list[Alert]:
        self._helper = self._helper or HelperProcess("preview", question.settings.log_format, 120)
        return self._helper.call(preview_mark, question.settings, question.draft, question.past)


def preview_mark(settings: Settings, draft: Draft, past: list[PastAlert]) -> list[Alert]:
    """Returns those of the past alerts that the mark would have withheld."""
    from sensor.naming.mark_preview import withheld_alerts  # only the helper process may import the models

    return withheld_alerts(settings, draft, past)
