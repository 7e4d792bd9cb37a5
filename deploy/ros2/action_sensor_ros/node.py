"""The node: images go to the daemon, and actors, events and diagnostics come back."""

import sys
import threading
import time
from array import array
from collections.abc import Callable
from contextlib import suppress

import rclpy
import zmq
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.executors import ExternalShutdownException, MultiThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String
from vision_msgs.msg import Detection2DArray

from . import messages, phrases
from .actors import Actors
from .api import Api, Refused
from .client import DEFAULT_ENDPOINT, DEFAULT_PUSH_ENDPOINT, TYPES, Client, Pusher
from .diagnosis import OK, Facts
from .images import Sent, SentImages, describe_compressed

FIXED = {
    "camera": "robot",
    "compressed": False,
    "push": DEFAULT_PUSH_ENDPOINT,
    "events": DEFAULT_ENDPOINT,
    "http": "http://127.0.0.1:8556",
    **dict.fromkeys(("position_file", "server_key", "key_file", "token_file"), ""),
}
EVENTS_QOS = QoSProfile(depth=1000, reliability=ReliabilityPolicy.RELIABLE)
RECALLED_EVENTS = 1000


class Bridge(Node):
    def __init__(self) -> None:
        super().__init__("action_sensor")
        self._own = own = {
            name: self.declare_parameter(name, default, ParameterDescriptor(read_only=True)).value
            for name, default in FIXED.items()
        }
        # An empty list has no type, and Humble would take it for bytes.
        wanted = self.declare_parameter("phrases", [], ParameterDescriptor(dynamic_typing=True)).value
        self._keys = {name: own[name] or None for name in ("server_key", "key_file")}
        self._api = Api(own["http"], own["token_file"])
        self._phrases = phrases.Phrases(self._api, own["camera"], phrases.checked(wanted))
        self._facts = Facts(own["camera"], self.resolve_topic_name("image"))
        self._images, self._actors = SentImages(), Actors()
        self._pusher = Pusher(own["push"], **self._keys)
        self._client = Client(
            own["events"],
            position_file=own["position_file"] or None,
            cameras=[own["camera"]],
            types=[*TYPES, "tracks"],
            on_notice=lambda notice: self.get_logger().warning(notice.message),
            **self._keys,
        )
        self._logged: tuple[int, str] | None = None

        self._actors_out = self.create_publisher(Detection2DArray, "~/actors", 10)
        self._events_out = self.create_publisher(String, "~/events", EVENTS_QOS)
        self._alerts_out = self.create_publisher(String, "~/alerts", EVENTS_QOS)
        self._diagnostics_out = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        # In a group of their own, images flow on while a change of phrases waits for the daemon.
        kind, group = CompressedImage if own["compressed"] else Image, MutuallyExclusiveCallbackGroup()
        self.create_subscription(kind, "image", self._push, qos_profile_sensor_data, callback_group=group)
        self.add_on_set_parameters_callback(self._change_parameters)

        self.failed = False
        self._done = threading.Event()
        self._threads = [self._repeat(self._relay), self._repeat(self._diagnose)]
        self._repeat(self._ask_daemon)  # it may wait long for an answer, and holds nothing to save

    def close(self) -> None:
        self._done.set()
        for thread in self._threads:
            thread.join()
        self._client.close(handled=not self.failed)
        self._pusher.close()

    def _repeat(self, work: Callable[[], None]) -> threading.Thread:
        def loop() -> None:
            try:
                while not self._done.is_set():
                    work()
            except Exception:
                if rclpy.ok():  # a node that looks alive without this work would hide falls
                    self.failed = True
                    rclpy.try_shutdown()
                    raise

        thread = threading.Thread(target=loop, daemon=True)
        thread.start()
        return thread

    def _push(self, image: Image | CompressedImage) -> None:
        header, data, facts = image.header, image.data, self._facts
        try:
            if isinstance(image, CompressedImage):
                (encoding, width, height), step = describe_compressed(image.data), 0
            else:
                encoding, width, height, step = image.encoding, image.width, image.height, image.step
                if image.is_bigendian and encoding == "mono16":  # the sensor takes the low byte first
                    data = array("H", bytes(data))
                    data.byteswap()
            self._images.add(sent := Sent(header.stamp.sec, header.stamp.nanosec, header.frame_id, width, height))
            size = {"width": width, "height": height, "step": step}
            facts.connected = self._pusher.push(data, encoding, sent.stamp, sent.frame_id, **size)
            facts.image_at = time.monotonic()
        except ValueError as error:
            facts.bad_image, facts.bad_image_at = str(error), time.monotonic()

    def _relay(self) -> None:
        event, facts = self._client.receive(0.2), self._facts
        facts.silent = self._client.silent
        if event is None or event.get("analyzed"):  # a recording's events did not just happen
            return
        if event["type"] == "tracks":
            if not facts.has_tracks and self._actors.has_strangers(event):
                self._recall_actions(event["seq"])
            facts.has_tracks = True
        elif event["type"] == "appeared":
            facts.actor_at = min(facts.actor_at, time.monotonic())
        image = self._images.of(event)
        if event["type"] in ("alert", "cleared") and event.get("answer") != "no":
            self._alerts_out.publish(messages.event_text(event, image))
        if event["type"] != "tracks":
            self._events_out.publish(messages.event_text(event, image))
        sightings = self._actors.follow(event)
        if sightings == []:  # it must be said even if its image is forgotten
            image = image or self._images.newest
        if sightings is not None and image:
            self._actors_out.publish(messages.detections(sightings, image))

    def _recall_actions(self, until: int) -> None:
        """Of those who were there before this node, and may lie still for hours."""
        since = max(0, until - RECALLED_EVENTS)
        with Client(self._own["events"], since=since, on_notice=lambda _: None, **self._keys) as past:
            while since < until and (event := past.receive(2.0)):
                self._actors.follow(event)
                since = event["seq"]

    def _ask_daemon(self) -> None:
        try:
            health = self._api.health()
        except Refused as error:
            self._facts.note_health(str(error), time.monotonic())
            self._phrases.daemon_is_away()
        else:
            self._facts.note_health(health, time.monotonic())
            if health["ready"] and self._facts.camera_health():
                self._phrases.daemon_is_ready()
            else:
                self._phrases.daemon_is_away()
        self._done.wait(1.0)

    def _diagnose(self) -> None:
        if self._done.wait(1.0):
            return
        facts = self._facts
        facts.phrases_refusal = self._phrases.refusal
        level, text = facts.verdict(time.monotonic())
        if self._logged != (level, text):
            self._logged = level, text
            if level == OK:  # rclpy allows one severity for each line that logs
                self.get_logger().info(text)
            else:
                self.get_logger().warning(text)
        status = messages.status(self.get_fully_qualified_name(), facts.camera, level, text, facts.figures())
        array = DiagnosticArray(status=[status])
        array.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics_out.publish(array)

    def _change_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            for parameter in parameters:
                if parameter.name == "phrases":
                    self._phrases.change(phrases.checked(parameter.value))
        except (ValueError, Refused) as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def main() -> None:
    rclpy.init()
    try:
        node = Bridge()
    except (ValueError, OSError, zmq.ZMQError) as error:
        sys.exit(f"action_sensor: {error}; check the parameters")
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node, MultiThreadedExecutor(2))
    node.close()
    rclpy.try_shutdown()
    sys.exit(node.failed)
