"""Draws a recording's boxes and names onto its frames."""

import functools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from av import VideoFrame
from PIL import Image, ImageDraw, ImageFont

from sensor.capture.encoding import encoded_size
from sensor.capture.shapes import quarter_turns
from sensor.core.events import ActorEvent, Cleared, Event, Gone, Labeled, Tracks, is_denied
from sensor.core.steps import Picture

Colour = tuple[int, int, int]
PLAIN, NAMED, ALERTED, INK = (90, 200, 255), (255, 210, 60), (255, 90, 80), (0, 0, 0)
HELD_SECONDS = 1.2  # for which a box outlasts its step; longer than the longest stride
LAST_HELD_SECONDS = 0.3  # for a box with no later one to move to; about a step
LINES = 28  # of text that would fill the picture's height


class Painter:
    def __init__(self, events: Iterator[Event], spans: Sequence[Event]) -> None:
        """`events` are all of the recording's, and are read as it plays. `spans` has its `labeled` and `cleared`."""
        self._events = events
        self._captions = sorted((e for e in spans if isinstance(e, Labeled | Cleared)), key=lambda e: -e.start)
        self._showing: list[Labeled | Cleared] = []
        self._actors: dict[str, ActorEvent] = {}
        self._before: Tracks | None = None
        self._next: Tracks | None = None
        self._told: dict[str, ActorEvent] = {}  # of the actors in `_before`, which may be gone by `_next`

    def paint(self, time: float, frame: VideoFrame) -> VideoFrame:
        """Frames come in the order of time."""
        self._advance(time)
        image = Image.fromarray(upright(frame))
        canvas, font = ImageDraw.Draw(image), _font(max(11, image.height // LINES))
        alerts = [each for each in self._showing if isinstance(each, Cleared) and not is_denied(each)]
        for actor, box in self._boxes(time):
            names = ", ".join(action.name for action in actor.actions)
            is_alerted = any(actor.actor in alert.actors for alert in alerts)
            colour = ALERTED if is_alerted else NAMED if names else PLAIN
            left, top, right, bottom = np.multiply(box, image.size * 2).tolist()
            canvas.rectangle((left, top, right, bottom), outline=colour, width=max(2, image.height // 270))
            text = ": ".join(filter(None, (actor.word or actor.kind, names)))
            _tag(canvas, font, text, min(left, image.width - font.getlength(text) - 4), top - _height(font), colour)
        lines = [(f"{alert.rule}: {alert.text}", ALERTED) for alert in alerts]
        lines += [(each.action, NAMED) for each in self._showing if isinstance(each, Labeled) and each.action]
        for number, (text, colour) in enumerate(dict.fromkeys(lines), 1):
            _tag(canvas, font, text, 0, image.height - number * _height(font), colour)
        return VideoFrame.from_ndarray(np.asarray(image), "rgb24")

    def _advance(self, time: float) -> None:
        while self._captions and self._captions[-1].start <= time:
            self._showing.append(self._captions.pop())
        self._showing = [each for each in self._showing if time <= each.end]
        if self._before is None and self._next is None:
            self._next = self._read_tracks()
        while self._next and self._next.start <= time:
            self._before, self._told = self._next, dict(self._actors)
            self._next = self._read_tracks()

    def _read_tracks(self) -> Tracks | None:
        for event in self._events:
            if isinstance(event, Tracks):
                return event
            if isinstance(event, Gone):
                self._actors.pop(event.actor, None)
            elif isinstance(event, ActorEvent):
                self._actors[event.actor] = event
        return None

    def _boxes(self, time: float) -> Iterator[tuple[ActorEvent, list[float]]]:
        """Yields each actor with its box at this time, interpolated between two steps."""
        if (before := self._before) is None:
            return
        gap = self._next.start - before.start if self._next else math.inf
        later = {place.actor: place.box for place in self._next.actors} if self._next and gap < HELD_SECONDS else {}
        for place in before.actors:
            if place.actor in self._told and (place.actor in later or time - before.start < LAST_HELD_SECONDS):
                way = np.subtract(later.get(place.actor, place.box), place.box) * (time - before.start) / gap
                yield self._actors.get(place.actor, self._told[place.actor]), (place.box + way).tolist()


def upright(frame: VideoFrame, max_pixels: float = math.inf) -> Picture:
    (width, height), turns = encoded_size(frame, max_pixels), quarter_turns(frame)
    rgb = frame.reformat(*((height, width) if turns % 2 else (width, height)), "rgb24", threads=1).to_ndarray()
    return np.array(np.rot90(rgb, turns), np.uint8, order="C")


def _tag(
    canvas: ImageDraw.ImageDraw, font: ImageFont.FreeTypeFont, text: str, left: float, top: float, colour: Colour
) -> None:
    left, top = max(left, 0), max(top, 0)
    canvas.rectangle((left, top, left + font.getlength(text) + 4, top + _height(font)), fill=colour)
    canvas.text((left + 2, top), text, INK, font)


def _height(font: ImageFont.FreeTypeFont) -> int:
    return sum(font.getmetrics())


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Returns Matplotlib's font, which has accents, Greek and Cyrillic."""
    import matplotlib

    return ImageFont.truetype(Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf", size)
