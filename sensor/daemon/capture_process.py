"""This process plays one source into its ring, and reconnects when the source fails."""

import logging
import math
import time

from sensor.capture.clips import ClipRecorder
from sensor.capture.main_stream import MainStream
from sensor.capture.packet_buffer import PacketBuffer
from sensor.capture.pins import Pins
from sensor.capture.push_log import PushLog
from sensor.capture.registry import open_source
from sensor.capture.ring import MAX_BEHIND, Ring
from sensor.capture.shapes import rotated
from sensor.capture.sources import FileSource, LoginRefused, NetworkSource, Silence, SourceError
from sensor.capture.stepper import Stepper
from sensor.core.events import RECORDING_ENDED
from sensor.core.steps import Step
from sensor.daemon.allocator import collect_often
from sensor.daemon.child import Parent, run_child
from sensor.daemon.messages import BeginClip, CameraState, CaptureReport, EndClip, Play, Ready, UseScene
from sensor.storage.media import MediaFolder

log = logging.getLogger(__name__)

FIRST_DELAY_SECONDS, MAX_DELAY_SECONDS = 0.25, 2.0  # to reconnect; short, so that a camera's return is soon seen
LOGIN_DELAY_SECONDS = 30.0  # cameras lock an account after a few quick failures
MAX_REPEATS = MAX_BEHIND // 2  # steps of one frame; after a gap, more at once would overrun the ring
CLOSING_SECONDS = 0.75  # to finish clips at a stop
REPORT_SECONDS = 2.0  # over which the frame rate is counted


class Player:
    def __init__(self, parent: Parent, order: Play, ring: Ring) -> None:
        self._parent = parent
        self._order = order
        self._ring = ring
        pins, self._pushed = Pins(order.data_dir), PushLog()
        self._buffer = PacketBuffer(order.sound, order.keeps_frames, order.rotate)
        main = order.main_stream
        self._main = MainStream(main, pins, order.sound, ring.stream_time, order.rotate) if main else None
        self._blur = None
        if order.privacy != "off":
            from sensor.capture.blurred_frames import FrameBlur

            self._blur = FrameBlur()
        self._recorder = ClipRecorder(MediaFolder(order.data_dir), self._buffer, self._main, self._blur)
        self._source = open_source(order.address, order.loop, self._buffer, pins, self._pushed)
        if isinstance(self._source, NetworkSource):
            self._source.waiting = lambda error: parent.send(CameraState(False, str(error)))
        self._stepper = Stepper(order.form, math.inf if order.address.kind == "file" else MAX_REPEATS)
        self._delay = FIRST_DELAY_SECONDS
        self._refusals_told = 0

    def run(self) -> None:
        self._recorder.start()
        while not self._parent.stopping.is_set():
            try:
                self._play()
                state = CameraState(False, RECORDING_ENDED, finished=True)
            except Silence as error:
                state, self._delay = CameraState(False, str(error)), 0.0
                self._report(0.0, 0)
            except SourceError as error:
                state = CameraState(False, str(error))
                self._delay = (
                    LOGIN_DELAY_SECONDS if isinstance(error, LoginRefused) else min(self._delay * 2, MAX_DELAY_SECONDS)
                )
            self._buffer.interrupt()
            if self._main:
                self._main.disconnect()
            if last_steps := self._stepper.flush():
                self._write(last_steps)
            if (newest := self._ring.newest()) and newest.step:
                self._write([None])
            if isinstance(self._source, FileSource) and self._source.damage:
                log.warning("%s", self._source.damage)
            if not self._parent.stopping.is_set():
                self._parent.send(state)
            with self._parent.taking_time():
                self._parent.stopping.wait(None if state.finished else self._delay)
            self._handle_clip_orders()
        self._recorder.close(CLOSING_SECONDS)

    def _play(self) -> None:
        frames, reported_at, broken_before = 0, 0.0, 0
        for at, frame in self._source.frames(self._now, self._ring.last_end):
            if not reported_at:
                self._parent.send(CameraState(True, first=self._pushed.newest))
                reported_at, self._delay = time.monotonic(), FIRST_DELAY_SECONDS
            frame = rotated(frame, self._order.rotate)
            self._write(steps := self._stepper.push(at, frame))
            self._buffer.show(at, frame)
            if self._main:
                self._main.align(at, self._source.added if isinstance(self._source, NetworkSource) else 0.0)
            self._handle_clip_orders()
            frames += 1
            if (elapsed := time.monotonic() - reported_at) >= REPORT_SECONDS:
                broken = self._source.decoder.broken_frames if self._source.decoder else 0
                self._report(frames / elapsed, max(0, broken - broken_before))
                frames, reported_at, broken_before = 0, time.monotonic(), broken
            if self._parent.stopping.is_set():
                return
            if steps and isinstance(self._source, NetworkSource):
                self._source.wait_for_batch(steps[-1].end + self._order.form.seconds, self._now())

    def _report(self, fps: float, broken: int) -> None:
        refused, self._refusals_told = self._pushed.refused - self._refusals_told, self._pushed.refused
        self._parent.send(CaptureReport(fps, broken + refused, self._pushed.refusal, self._recorder.problem))

    def _handle_clip_orders(self) -> None:
        while self._parent.has_mail():
            match self._parent.receive(0)[0]:
                case UseScene(scene) if self._blur:
                    self._blur.scene = scene
                case BeginClip(episode, start):
                    self._recorder.begin(episode, start)
                case EndClip(episode, None):
                    self._recorder.discard(episode)
                case EndClip(episode, float(end)):
                    self._recorder.end(episode, end)

    def _now(self) -> float:
        self._parent.turned()
        return self._ring.stream_time(starting=True)

    def _write(self, steps: list[Step] | list[None]) -> None:
        for step in steps:
            while self._must_wait():
                self._parent.turned()
                if self._parent.stopping.wait(0.05):
                    return
            self._ring.write(step, self._pushed.packed_for(step) if step else b"")

    def _must_wait(self) -> bool:
        """Says whether to wait for the reader, so that no step is lost of a file, or of a burst after a network stall.

        A ring that has filled in less than half the usual time holds a burst, and is no sign of a slow reader.
        """
        behind = self._ring.behind
        if isinstance(self._source, NetworkSource):
            return behind == MAX_BEHIND and self._ring.unread_seconds < MAX_BEHIND * self._order.form.seconds / 2
        return behind >= MAX_BEHIND and isinstance(self._source, FileSource)


def play(parent: Parent) -> None:
    order, descriptor = parent.receive(timeout=60)
    assert isinstance(order, Play) and descriptor is not None
    parent.send(Ready("capture"))
    player = Player(parent, order, Ring(descriptor, order.form))
    collect_often()
    player.run()


if __name__ == "__main__":
    run_child(play)
