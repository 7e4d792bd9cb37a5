"""The three kinds of question that the assistant is asked, and how its replies are read."""

import asyncio
import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from sensor.assistant.chat import NoAnswer, reply_to
from sensor.config.assistant import AssistantSettings
from sensor.storage.snapshots import jpeg_of

MAX_DESCRIPTION_LENGTH, MAX_ANSWER_LENGTH = 300, 1000  # characters
VERDICT_TOKENS, DESCRIPTION_TOKENS, ANSWER_TOKENS = 24, 60, 200
DESCRIBE = "Describe what happens in one short sentence."
UNCLEAR = "its reply was neither yes nor no; word the rule's ask as a yes-or-no question, or choose another model"

_LEAD = r"\W*(?:(?:the )?answer(?: is)?\W+)?"
_YES = re.compile(rf"{_LEAD}yes\b(?! ?(?:/|or\b|and no\b))")
# Only a "no" silences an alert, so it must stand alone. "No one can tell" and "No idea" are no answers.
_NO = re.compile(rf"{_LEAD}no[*_\"'”` ]*(?:$|[.,!;:(—–]|- )")
_DOUBT = re.compile(r"\byes\b|\b(?:not sure|unsure|unclear|maybe)\b|(?:not|n\Wt|to) (?:tell|say|know|determine)\b")


def verdict_in(reply: str) -> Literal["yes", "no"] | None:
    """Returns None for a reply that is not clearly one of the two."""
    if _YES.match(text := reply[:MAX_ANSWER_LENGTH].lower()):
        return "yes"
    return "no" if _NO.match(text) and not _DOUBT.search(text) else None


async def verdict(settings: AssistantSettings, question: str, jpegs: Sequence[bytes]) -> Literal["yes", "no"]:
    reply = await reply_to(settings, f"{question} Answer yes or no.", jpegs, VERDICT_TOKENS)
    if (found := verdict_in(reply)) is None:
        raise NoAnswer(UNCLEAR)
    return found


async def description(settings: AssistantSettings, jpegs: Sequence[bytes]) -> str:
    reply = await reply_to(settings, DESCRIBE, jpegs, DESCRIPTION_TOKENS)
    return _shortened(re.split(r"(?<=\w\w[.!?]) (?=[A-Z])", reply, maxsplit=1)[0], MAX_DESCRIPTION_LENGTH)


async def answer(settings: AssistantSettings, question: str, jpegs: Sequence[bytes]) -> str:
    """Returns the reply to a question of any kind, which a user has typed."""
    try:
        reply = await reply_to(settings, question, jpegs, ANSWER_TOKENS)
    except NoAnswer as error:
        raise NoAnswer(f"the assistant gave no answer: {error}") from None
    return _shortened(reply, MAX_ANSWER_LENGTH)


def probe(settings: AssistantSettings) -> str:
    """Tries the server for `doctor`, with a blank picture, since only a real question shows that the model sees."""
    asyncio.run(reply_to(settings, "What colour is this?", [jpeg_of(np.full((64, 64, 3), 128, np.uint8))], 8))
    return "it answered a question about a blank picture"


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
