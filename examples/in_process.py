"""Pushes frames into the sensor from your own program: python in_process.py VIDEO

The video stands in for a camera, so it is played in real time.
"""

import sys
import time

import cv2

from sensor.embedded import Watcher


def show(events):
    for event in events:
        if event["type"] == "labeled":
            print(event["start_stamp"], event["end_stamp"], event["action"])
        elif event["type"] in ("appeared", "gone"):
            print(f"frame {event['frame']}:", event["kind"], event["type"], f"({len(watcher.actors)} in view)")


if len(sys.argv) != 2 or not (video := cv2.VideoCapture(sys.argv[1])).isOpened():
    sys.exit("give a video that can be read: python in_process.py VIDEO")
with Watcher("head", actions=["riding a bicycle", "waving"], background=True) as watcher:
    began, number = time.monotonic(), 0
    while (read := video.read())[0]:
        stamp = round(video.get(cv2.CAP_PROP_POS_MSEC) / 1000, 3)
        time.sleep(max(0, began + stamp - time.monotonic()))
        show(watcher.push(read[1], stamp, bgr=True, frame=number))  # it never waits for a model
        number += 1
    show(watcher.flush())
