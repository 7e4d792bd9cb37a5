"""Keeps the daemon's phrases in line with the node's parameter."""

import threading

from .api import Api, Refused, Unreachable


def checked(value: object) -> list[str]:
    if value is None:
        return []
    if not isinstance(value, list | tuple) or not all(isinstance(each, str) for each in value):
        raise ValueError("phrases is a list of texts, as in ['falling down', 'waving']")
    return [each for each in value if each.strip()]


class Phrases:
    def __init__(self, api: Api, camera: str, wanted: list[str]) -> None:
        self.refusal: str | None = None  # of those that the node was started with
        self._api, self._camera, self._wanted = api, camera, wanted
        self._sent = False
        self._lock = threading.Lock()

    def change(self, wanted: list[str]) -> None:
        """Raises Refused, and then the old ones stay."""
        with self._lock:
            self._api.set_phrases(self._camera, wanted)
            self._wanted, self._sent, self.refusal = wanted, True, None

    def daemon_is_away(self) -> None:
        """It may come back without them, in a new container."""
        self._sent = False

    def daemon_is_ready(self) -> None:
        if self._sent or not self._wanted:
            return
        with self._lock:
            try:
                self._api.set_phrases(self._camera, self._wanted)
                self._sent, self.refusal = True, None
            except Refused as error:
                self._sent, self.refusal = not isinstance(error, Unreachable), str(error)
