import subprocess
import sys
from unittest.mock import Mock

from sensor.config.settings import Settings
from sensor.daemon import labeler_process
from sensor.daemon.messages import Configured
from sensor.inference import text_tower
from sensor.inference.runtime import Runtime
from tests.support.capture import numbered
from tests.support.video import write_video

CLOSED_CLIPS = """
import gc, sys, time
from pathlib import Path
import av
from sensor.capture.parts import Part
from sensor.capture.packet_buffer import Piece, SourceTracks, detached
from sensor.daemon import allocator

def codecs():
    return sum(isinstance(each, av.VideoCodecContext) for each in gc.get_objects())

with av.open(sys.argv[1]) as file:
    first = Piece(0, SourceTracks(detached(file.streams.video[0])), 0.0, bytes(next(file.demux())), 1)
allocator.COLLECT_SECONDS = 1
allocator.collect_often()
gc.disable()  # in a camera's process so few objects are made that it all but never runs
for _ in range(5):
    Part(Path(sys.argv[1]).with_name("part.mp4"), first).close()
left, until = codecs(), time.monotonic() + 20
while codecs() and time.monotonic() < until:
    time.sleep(0.05)
print(left, codecs())
"""


def test_the_decoders_of_closed_clips_are_freed(tmp_path):
    video = write_video(tmp_path / "video.mp4", map(numbered, range(3)))
    at_first, at_last = map(int, subprocess.check_output([sys.executable, "-c", CLOSED_CLIPS, video]).split())
    assert at_first > at_last == 0


def test_the_labeler_keeps_no_tokenizer_after_new_phrases(store):
    parent, tower = Mock(), text_tower.TextTower(store, Runtime())
    labeler_process._configure(parent, Mock(configure=lambda _: tower.tokenize(["someone juggling"])), Settings())
    parent.send.assert_called_with(Configured())
    assert text_tower._tokenizer.cache_info().currsize == 0
