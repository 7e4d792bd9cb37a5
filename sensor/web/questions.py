"""The routes by which the console asks the assistant about the past."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException
from starlette.concurrency import run_in_threadpool

from sensor.assistant.past import StoredQuestion
from sensor.core.validation import Section
from sensor.outputs.status import Host
from sensor.web.shapes import Like, Shape, about, fails


class Question(Section):
    id: Annotated[str, about("Of a stored alert, actor or proposal")]
    question: str


class Assistant(Shape):
    model: str | None
    timeout_seconds: float | None


class AnsweredQuestion(Shape):
    id: str
    question: str
    answer: Annotated[str, about("The assistant's own words, so untrusted")]
    pictures: Annotated[int, about("How many it was shown")]


def routes(host: Host) -> APIRouter:
    router, asking = APIRouter(), asyncio.Lock()

    @router.get("/assistant")
    def assistant() -> Assistant:
        """Says which assistant is set up; the fields are null if there is none."""
        own = host.settings.assistant
        return {"model": own.model if own else None, "timeout_seconds": own.timeout_seconds if own else None}

    @router.post("/ask", responses=fails(429))
    async def ask(body: Question) -> Annotated[dict[str, Any], Like(AnsweredQuestion)]:
        """Asks the assistant about something stored."""
        if asking.locked():  # alerts wait for the same server
            raise HTTPException(429, "the limit is one question at a time; try again when that is answered")
        async with asking:
            question = await run_in_threadpool(StoredQuestion, host.settings, body.id, body.question)
            return await question.answered()

    return router
