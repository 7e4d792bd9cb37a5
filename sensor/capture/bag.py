"""Reads one image topic of a ROS 2 bag as a recording."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from av import VideoFrame

from sensor.capture.bag_files import DAMAGE, BagMessage, McapFile, SqliteFile, opened
from sensor.capture.bag_images import COMPRESSED, RAW, Image, one_for_each_camera
from sensor.capture.bag_paths import files_of
from sensor.capture.clock import BagClock, is_unix_time
from sensor.capture.grey import GreyScaler
from sensor.capture.images import BadImage
from sensor.capture.shapes import rotated
from sensor.core.errors import InputError

MAX_BAD_AT_FIRST = 100  # images, after which the rest is not worth reading


class BagFrame(NamedTuple):
    time: float
    frame: VideoFrame
    stamp: float  # of its header
    number: int  # among the topic's messages, from 0
    utc: float | None


class Bag:
    """A bag can be read once. Afterwards `damage` says what could not be read, if anything."""

    def __init__(self, path: Path, topic: str | None = None, rotate: int = 0) -> None:
        self.path, self._files, self._rotate = path, files_of(path), rotate
        self.duration: float | None = None  # a guess from the files so far
        self._faults: list[str] = []
        if path.suffix == ".bag" and not path.is_dir():
            raise InputError(f"{path} is a ROS 1 bag; convert it with 'rosbags-convert --src FILE --dst FOLDER'")
        if not self._files:
            raise InputError(f"the bag {path} has no .mcap or .db3 file; copy its whole folder")
        self.topic = self._choose(topic and f"/{topic.strip('/')}")
        self._faults.clear()  # the reading meets them again

    @property
    def damage(self) -> str | None:
        return f"{self.path} is damaged: {'; '.join(self._faults[:3])}" if self._faults else None

    def frames(self) -> Generator[BagFrame]:
        clock, good, bad, cause = BagClock(), 0, 0, "it has none"
        grey = GreyScaler()
        for number, (message, kind) in enumerate(self._messages()):
            try:
                image = Image(message, kind)
                frame = image.frame()
            except BadImage as error:
                bad, cause = bad + 1, str(error)
                if not good and bad == MAX_BAD_AT_FIRST:
                    break
                continue
            good += 1
            utc = next(filter(is_unix_time, (image.stamp, message.logged)), None)
            time = clock.time_of(image.stamp, message.logged)
            yield BagFrame(time, rotated(grey.scaled(frame, time), self._rotate), image.stamp, number, utc)
        if not good:
            raise InputError(f"cannot read the images of {self.topic} in {self.path}: {cause}")
        if bad:
            self._faults.append(f"left out {bad} of {good + bad} images ({cause})")

    def _messages(self) -> Iterator[tuple[BagMessage, str]]:
        seconds = 0.0
        for count, path in enumerate(self._files, 1):
            try:
                with opened(path) as file:
                    seconds += file.seconds
                    self.duration = seconds * len(self._files) / count or None
                    for message in file.messages([self.topic]):
                        yield message, file.types[self.topic]
                    if file.is_cut:
                        raise EOFError
            except OSError as error:
                self._faults.append(f"cannot read {path.name} ({error.strerror})")
            except DAMAGE:
                self._faults.append(f"{path.name} is cut short or broken, and was read up to there")

    def _choose(self, wanted: str | None) -> str:
        """Returns the topic to read. The first file with a picture decides, so a long bag is not read twice."""
        is_depth: dict[str, bool] = {}
        for path in self._files:
            try:
                with opened(path) as file:
                    is_depth |= self._image_topics(file, path)
            except DAMAGE as error:
                cause = str(getattr(error, "strerror", None) or error).partition("\n")[0].rstrip(".")
                self._faults.append(f"{path.name}: {cause or 'it is broken'}")
            if wanted in is_depth if wanted else not all(is_depth.values()):
                break
        pictures = [topic for topic, depth in is_depth.items() if not depth]
        cameras = one_for_each_camera(pictures)
        if wanted and (found := {wanted, f"{wanted}/compressed"}.intersection(pictures)):
            return min(found)
        if len(cameras) == 1 and not wanted:
            return cameras[0]
        if cameras:
            fault = f"{self.path} has no pictures on {wanted}" if wanted else f"{self.path} has several image topics"
            fault += ", only depth" * (wanted in is_depth)
            raise InputError(f"{fault}; choose with --topic among {', '.join(cameras)}")
        if is_depth:
            raise InputError(f"{self.path} has only depth ({', '.join(is_depth)}); record a colour or mono topic")
        if self._faults:
            raise InputError(f"cannot read {self.path} as a ROS 2 bag ({self._faults[0]})")
        raise InputError(f"{self.path} has no images; record a topic of sensor_msgs/Image or CompressedImage")

    def _image_topics(self, file: McapFile | SqliteFile, path: Path) -> dict[str, bool]:
        """Returns each image topic that has a message, with whether it carries depth."""
        topics = [topic for topic, kind in file.types.items() if kind in (RAW, COMPRESSED)]
        is_depth: dict[str, bool] = {}
        try:
            for message in file.messages(topics) if topics else ():
                if message.topic not in is_depth:
                    is_depth[message.topic] = False
                    with suppress(BadImage):
                        is_depth[message.topic] = Image(message, file.types[message.topic]).is_depth
                if len(is_depth) == len(topics):
                    break
            if file.is_cut:
                raise EOFError
        except DAMAGE:
            self._faults.append(f"{path.name} is cut short or broken before its first image")
        return is_depth
