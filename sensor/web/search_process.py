"""Answers the searcher's questions."""

from sensor.config.settings import Settings
from sensor.naming.search import Filter, Search
from sensor.web.consultant import serve
from sensor.web.searcher import Answer, Question


class Answering:
    def __init__(self) -> None:
        self._search: Search | None = None
        self._settings: Settings | None = None

    def __call__(self, question: Question) -> Answer:
        phrase, chosen = question.phrase, question.chosen
        if self._search is None or question.settings != self._settings:
            self._search, self._settings = Search(question.settings), question.settings
        only = Filter([chosen.camera] if chosen.camera else (), chosen.since, chosen.until, chosen.kind, chosen.zone)
        hits = [(hit.event, hit.score, hit.actor, hit.box) for hit in self._search.rank(phrase, only, question.limit)]
        return Answer(hits, self._search.threshold(phrase))


if __name__ == "__main__":
    serve(Answering())
