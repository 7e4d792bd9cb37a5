"""ROS messages from plain values."""

import json

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from .actors import Sighting
from .images import Sent


def detections(sightings: list[Sighting], image: Sent) -> Detection2DArray:
    header = Header(frame_id=image.frame_id)
    header.stamp.sec, header.stamp.nanosec = image.sec, image.nanosec
    array = Detection2DArray(header=header)
    for sighting in sightings:
        detection = Detection2D(header=header, id=sighting.id)
        box, centre = detection.bbox, detection.bbox.center.position
        centre.x, centre.y, box.size_x, box.size_y = sighting.in_pixels(image.width, image.height)
        for name, score in sighting.names:
            result = ObjectHypothesisWithPose()
            result.hypothesis.class_id, result.hypothesis.score = name, score
            detection.results.append(result)
        array.detections.append(detection)
    return array


def event_text(event: dict, image: Sent | None) -> String:
    if image:
        event = {**event, "header": {"stamp": {"sec": image.sec, "nanosec": image.nanosec}, "frame_id": image.frame_id}}
    return String(data=json.dumps(event))


def status(name: str, camera: str, level: int, text: str, figures: dict[str, str]) -> DiagnosticStatus:
    values = [KeyValue(key=key, value=value) for key, value in figures.items()]
    return DiagnosticStatus(level=bytes([level]), name=name, hardware_id=camera, message=text, values=values)
