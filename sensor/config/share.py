"""Shares one list of cameras among several sensors, with no talk between them."""

import hashlib
import re
from typing import Self

from pydantic import Field, NonNegativeInt, model_validator

from sensor.validation import Section


class ShareSettings(Section):
    replicas: int = Field(ge=1, le=256)
    index: int | None = Field(None, ge=0)  # by default the number that ends the sensor's name, as in a StatefulSet
    pinned: dict[str, NonNegativeInt] = Field(default_factory=dict)  # by camera, to even out the load

    @model_validator(mode="after")
    def _pins_exist(self) -> Self:
        if any(index >= self.replicas for index in self.pinned.values()):
            raise ValueError(f"a camera is pinned to no replica; they count from 0 to {self.replicas - 1}")
        return self

    def index_of(self, sensor: str) -> int:
        ending = re.search(r"-([0-9]+)$", sensor)
        index = int(ending[1]) if self.index is None and ending else self.index
        if index is None or index >= self.replicas:
            raise ValueError(
                f"'{sensor}' is not one of the {self.replicas} replicas; set share.index from 0 to "
                f"{self.replicas - 1}, or end its name with a dash and that number"
            )
        return index

    def owner(self, camera: str) -> int:
        """Rendezvous hashing: no camera moves when the list changes, and a new replica only takes cameras."""
        if camera in self.pinned:
            return self.pinned[camera]
        return max(range(self.replicas), key=lambda index: hashlib.sha256(f"{index} {camera}".encode()).digest())
