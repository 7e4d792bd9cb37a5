"""Encodes a clip's sound as AAC. Browsers play no G.711, and one format lets parts from any stream be joined."""

from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
from av import AudioFrame, AudioStream, Packet
from av.container import OutputContainer
from numpy.typing import NDArray

SAMPLE_RATE, BIT_RATE = 32_000, 64_000
PRIMING = 1024  # samples that the encoder puts before the first
SLACK_SECONDS = 0.3  # that sound may stray from the picture before it is cut, or padded


class SoundTrack:
    """Times count from the start of the file."""

    def __init__(self, container: OutputContainer, source: AudioStream) -> None:
        """It takes over the decoder of `source`."""
        self._container, self._source = container, source
        self._stream = container.add_stream("aac", rate=SAMPLE_RATE, layout="mono", bit_rate=BIT_RATE)
        self._resampler = av.AudioResampler("fltp", "mono", SAMPLE_RATE)
        self._samples = PRIMING
        self._is_flowing = False

    def write(self, time: float, data: bytes) -> None:
        frames: list[AudioFrame] = []
        with suppress(av.FFmpegError, ValueError):  # broken sound must not cost the picture
            decoded = self._source.codec_context.decode(Packet(data))
            frames = [even for frame in decoded for even in self._resampler.resample(frame)]
        gap = time - self._samples / SAMPLE_RATE
        if gap > SLACK_SECONDS or not self._is_flowing:
            self.pad_until(time)
        if gap > (-SLACK_SECONDS if self._is_flowing else 0):
            self._is_flowing = True
            for frame in frames:
                self._encode(frame.to_ndarray().astype(np.float32, copy=False))

    def pad_until(self, time: float) -> None:
        while (missing := round(time * SAMPLE_RATE) - self._samples) > 0:
            self._encode(np.zeros((1, min(missing, SAMPLE_RATE)), np.float32))

    def finish(self) -> None:
        self._container.mux(self._stream.encode(None))

    def _encode(self, samples: NDArray[np.float32]) -> None:
        frame = AudioFrame.from_ndarray(samples, "fltp", "mono")
        frame.sample_rate, frame.time_base, frame.pts = SAMPLE_RATE, Fraction(1, SAMPLE_RATE), self._samples
        self._samples += frame.samples
        self._container.mux(self._stream.encode(frame))
