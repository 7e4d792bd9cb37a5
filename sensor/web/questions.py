"""The routes by which the console asks the assistant about the past."""

import asyncio
from typing import Any

from fastapi import APIRouter, HTTPException
from starlette.concurrency import run_in_threadpool

from sensor.assistant.past import StoredQuestion
from sensor.core.validation import Section
from sensor.outputs.status import Host


class Question(Section):
    id: str
    question: str


def routes(host: Host) -> APIRouter:
    router, asking = APIRouter(), asyncio.Lock()

    @router.get("/assistant")
    def assistant() -> dict[str, Any]:
        own = host.settings.assistant
        return {"model": own and own.model, "timeout_seconds": own and own.timeout_seconds}

    @router.post("/ask")
    async def ask(body: Question) -> dict[str, Any]:
        if asking.locked():  # alerts wait for the same server
            raise HTTPException(429, "the limit is one question at a time; try again when that is answered")
        async with asking:
            question = await run_in_threadpool(StoredQuestion, host.settings, body.id, body.question)
            return await question.answered()

    return router
