"""Answers the questions of the marks' previewer."""

from sensor.core.events import Alert
from sensor.naming.mark_preview import withheld_alerts
from sensor.web.consultant import serve
from sensor.web.mark_previewer import Question


def answer(question: Question) -> list[Alert]:
    return withheld_alerts(question.settings, question.draft, question.past)


if __name__ == "__main__":
    serve(answer)
