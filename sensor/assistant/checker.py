"""Asks the assistant about alerts on a thread of its own, so that no caller has to wait for the server."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from sensor.assistant import questions
from sensor.assistant.chat import NoAnswer, too_slow
from sensor.assistant.views import Shot
from sensor.config.assistant import AssistantSettings
from sensor.core.events import Verdict

AT_ONCE = 4  # requests; with more, a server that shares its time among them might finish none before it is too late

T = TypeVar("T")


@dataclass
class Opinion:
    """What is known of one alert so far. It is fit to be sent at any moment."""

    answer: Verdict | None
    description: str | None = None
    problem: str | None = None


class Checker:
    """Its thread starts with the first check."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._turns = asyncio.Semaphore(AT_ONCE)

    def check(
        self, settings: AssistantSettings, question: str | None, describe: bool, shots: Sequence[Shot], into: Opinion
    ) -> Future[None]:
        """Fills the opinion in as replies come. Cancelling the future ends the request."""
        into.problem = too_slow(settings)
        if self._loop is None:
            self._loop, self._turns = asyncio.new_event_loop(), asyncio.Semaphore(AT_ONCE)
            threading.Thread(target=_run, args=(self._loop,), name="action-sensor-assistant", daemon=True).start()
        return asyncio.run_coroutine_threadsafe(self._check(settings, question, describe, shots, into), self._loop)

    def close(self) -> None:
        """Lets the thread end, which cancels the checks that are left."""
        if loop := self._loop:
            self._loop = None
            loop.call_soon_threadsafe(loop.stop)

    async def _check(
        self, settings: AssistantSettings, question: str | None, describe: bool, shots: Sequence[Shot], into: Opinion
    ) -> None:
        async def reply(ask: Callable[[list[bytes]], Awaitable[T]]) -> T | None:
            try:
                # Each request queues for itself, so in a burst every question comes before the descriptions.
                async with self._turns:
                    return await ask([shot.jpeg() for shot in shots])
            except Exception as error:  # a library's message is left out, since it may quote the key
                problems.append(str(error) if isinstance(error, NoAnswer) else f"failed with {type(error).__name__}")
                into.problem = problems[0]
                return None

        problems: list[str] = []
        if question:
            into.answer = await reply(partial(questions.verdict, settings, question)) or into.answer
        if describe:
            into.description = await reply(partial(questions.description, settings))
        into.problem = next(iter(problems), None)


def _run(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop):  # on leaving, it lets cancelled requests close their connections
        loop.run_forever()
