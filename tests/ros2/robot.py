"""The rest of a robot, as a real node: it publishes a camera, and prints what it hears as JSON lines.

Orders come as JSON lines too: {"play": FOLDER or null}, {"resume": true} and {"set": NAME, "to": VALUE}.
"""

import array
import itertools
import json
import queue
import sys
import threading
import time
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TwistStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Empty, String
from vision_msgs.msg import Detection2DArray


def say(topic, **fields):
    print(json.dumps({"topic": topic, **fields}), flush=True)


def plain(header):
    return {"stamp": {"sec": header.stamp.sec, "nanosec": header.stamp.nanosec}, "frame_id": header.frame_id}


def on_actors(message):
    actors = [
        {
            "id": each.id,
            "names": [result.hypothesis.class_id for result in each.results],
            "box": [each.bbox.center.position.x, each.bbox.center.position.y, each.bbox.size_x, each.bbox.size_y],
        }
        for each in message.detections
    ]
    say("actors", header=plain(message.header), actors=actors)


def on_diagnostics(message):
    (status,) = message.status
    say("diagnostics", level=status.level[0], text=status.message, values={v.key: v.value for v in status.values})


def on_tick():
    global files
    while not orders.empty():
        order = json.loads(orders.get())
        if "play" in order:
            files = itertools.cycle(sorted(Path(order["play"]).iterdir()) if order["play"] else [])
        elif "resume" in order:
            resume.publish(Empty())
        else:
            request = SetParameters.Request(parameters=[Parameter(order["set"], value=order["to"]).to_parameter_msg()])
            parameters.wait_for_service(30)
            parameters.call_async(request).add_done_callback(on_answer)
    forwards = TwistStamped()
    forwards.twist.linear.x = 0.3
    planner.publish(forwards)
    if file := next(files, None):
        if file.suffix == ".jpg":
            message, camera = CompressedImage(format="bgr8; jpeg compressed bgr8"), compressed
        else:
            width, height, step = map(int, file.stem.split("-")[1:])
            message, camera = Image(encoding=file.suffix[1:], width=width, height=height, step=step), raw
        message.data, message.header.frame_id = array.array("B", file.read_bytes()), "eye_optical"
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(time.time_ns(), 10**9)
        say("image", header=plain(message.header), file=file.name)
        camera.publish(message)


def on_answer(future):
    (result,) = future.result().results
    say("set", ok=result.successful, reason=result.reason)


def on_event(topic):
    node.create_subscription(String, f"action_sensor/{topic}", lambda text: say(topic, **json.loads(text.data)), 1000)


rclpy.init()
node, orders, files = rclpy.create_node("robot"), queue.SimpleQueue(), iter(())
raw = node.create_publisher(Image, "camera/image_raw", qos_profile_sensor_data)
compressed = node.create_publisher(CompressedImage, "camera/image_raw/compressed", qos_profile_sensor_data)
planner, resume = node.create_publisher(TwistStamped, "cmd_vel", 10), node.create_publisher(Empty, "resume", 10)
parameters = node.create_client(SetParameters, "action_sensor/set_parameters")
node.create_subscription(Detection2DArray, "action_sensor/actors", on_actors, 100)
node.create_subscription(DiagnosticArray, "diagnostics", on_diagnostics, 10)
node.create_subscription(TwistStamped, "wheels/cmd_vel", lambda each: say("wheels", speed=each.twist.linear.x), 10)
on_event("events")
on_event("alerts")
node.create_timer(1 / 15, on_tick)
threading.Thread(target=lambda: [orders.put(line) for line in sys.stdin], daemon=True).start()
rclpy.spin(node)
