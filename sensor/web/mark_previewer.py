"""Has a mark tried on past alerts by a process of its own, so that the daemon never holds the text model."""

from dataclasses import dataclass

from sensor.config.settings import Settings
from sensor.core.events import Alert
from sensor.storage.marking import Draft, PastAlert
from sensor.web.consultant import Consultant


@dataclass(frozen=True)
class Question:
    settings: Settings
    draft: Draft
    past: list[PastAlert]


class MarkPreviewer(Consultant[Question, list[Alert]]):
    module, job = "sensor.web.mark_preview_process", "preview"
