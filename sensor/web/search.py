"""Serves the stored proposals that best match a phrase, or that look most like something stored."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import ValidationError

from sensor.config.negation import refuse_negations
from sensor.config.phrases import EVENT_PREFIX, Phrase
from sensor.core.errors import InputError
from sensor.core.events import EventMap, Labeled, as_map
from sensor.core.mistakes import reason
from sensor.outputs.status import Host
from sensor.storage.media import MediaFolder
from sensor.storage.past import reading
from sensor.web.example_names import ExampleNames
from sensor.web.helper_process import HelperProcess
from sensor.web.media import portrait_url
from sensor.web.proposals import DescribedProposal, described
from sensor.web.searcher import rank
from sensor.web.selection import Chosen
from sensor.web.shapes import Like, Shape, about


class SearchResult(DescribedProposal):
    """A proposal that matches. The three `match_` fields are null if the whole picture matched."""

    match: Annotated[float, about("The score that the phrase would have had; with `like`, a likeness from 0 to 1")]
    match_actor: str | None
    match_box: list[float] | None
    match_snapshot: str | None
    example: Annotated[str, about("The text that makes it a phrase's example")]


class SearchResults(Shape):
    threshold: Annotated[float | None, about("The default score from which a phrase is reported; null with `like`")]
    results: list[Annotated[EventMap, Like(SearchResult, beside=[Labeled])]]


def routes(host: Host, helper: HelperProcess, examples: ExampleNames) -> APIRouter:
    router, media = APIRouter(), MediaFolder(host.settings.data_folder())

    @router.get("/search")
    def search(
        chosen: Chosen,
        q: Annotated[str | None, Query(description="The phrase")] = None,
        like: Annotated[
            str | None,
            Query(max_length=64, description="The id of an alert, actor, proposal or episode, or PROPOSAL/ACTOR"),
        ] = None,
        every: Annotated[bool, Query(description="Give an actor more than once")] = False,
        also: Annotated[list[str] | None, Query(description="Another wording of `q`; repeat it")] = None,
        example: Annotated[list[str] | None, Query(description="An example of `q`; repeat it")] = None,
        limit: Annotated[int, Query(ge=1, le=500, description="Of the results")] = 30,
    ) -> SearchResults:
        """Finds the stored proposals that best fit the phrase `q`, or that look most `like` something, best first.

        The filter `action` is refused, since every proposal is ranked.
        """
        if chosen.action:
            raise InputError("a search takes no 'action', since it ranks every proposal; put the phrase in 'q'")
        if like is None:
            if q is None:
                raise InputError("'q' is missing; add it to the address, or give an id in 'like'")
            sought: Phrase | str = examples.resolved([_phrase(q, also, example)], host.settings)[0]
        elif q is None and not (also or example):
            sought = like.removeprefix(EVENT_PREFIX)
        else:
            raise InputError("a search takes either a phrase in 'q', with any 'also' and 'example', or an id in 'like'")
        ranking = helper.call(rank, host.settings, sought, every, chosen, limit)
        with reading(host.settings.data_folder(), host.journal) as past:
            times = {event.seq: past.times(event) for event, *_ in ranking.hits}
            crowded = {event.seq for event, *_ in ranking.hits if len(past.tagged(event.seq, "participant")) > 1}
        results = [
            described(as_map(event) | times[event.seq], media)
            | {"match": float(f"{score:.4g}"), "match_actor": actor, "match_box": box}
            | {"match_snapshot": actor and portrait_url(media, actor)}
            | {"example": _example(as_map(event)["id"], actor if event.seq in crowded else None)}
            for event, score, actor, box in ranking.hits
        ]
        return {"threshold": ranking.threshold, "results": results}

    return router


def _phrase(text: str, also: list[str] | None, examples: list[str] | None) -> Phrase:
    try:
        phrase = Phrase(name=text, also=tuple(also or ()), examples=tuple(examples or ()))
    except ValidationError as error:
        problem = error.errors()[0]
        which = "" if problem["type"] == "value_error" else f"'{problem['loc'][0]}' is wrong: "
        raise InputError(f"{which}{reason(problem)}") from None
    refuse_negations(phrase.wordings, "the search text")
    return phrase


def _example(proposal: str, actor: str | None) -> str:
    """Names a hit as an example. An actor's id alone would mean its latest moments, not the one that matched."""
    return f"{EVENT_PREFIX}{proposal}/{actor}" if actor else f"{EVENT_PREFIX}{proposal}"
