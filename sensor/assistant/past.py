"""A user's question about a stored alert, actor or proposal, from the command line or the console."""

from typing import Any

from sensor.assistant import questions
from sensor.config.assistant import NO_ASSISTANT
from sensor.config.rules import MAX_QUESTION_LENGTH
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.storage import marking


class StoredQuestion:
    """Making one reads the pictures, and refuses what cannot be asked."""

    def __init__(self, settings: Settings, id: str, question: str) -> None:
        if settings.assistant is None:
            raise InputError(f"there is no assistant to ask; {NO_ASSISTANT}")
        # A terminal or a JSON body can hand over bytes that are no text.
        self._assistant, self._question = settings.assistant, question.strip().encode(errors="replace").decode()
        if not 0 < len(self._question) <= MAX_QUESTION_LENGTH:
            raise InputError(f"a question has 1 to {MAX_QUESTION_LENGTH} characters")
        self._id, jpegs = marking.pictures(settings.data_folder(), id)
        if not jpegs:
            raise InputError(f"no picture of {self._id} is stored; it has expired, or its camera does not record")
        self._jpegs = jpegs[: settings.assistant.pictures]

    async def answered(self) -> dict[str, Any]:
        answer = await questions.answer(self._assistant, self._question, self._jpegs)
        return {"id": self._id, "question": self._question, "answer": answer, "pictures": len(self._jpegs)}
