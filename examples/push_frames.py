"""Pushes a camera's or a file's frames to `action-sensor run push://`: python push_frames.py VIDEO [ENDPOINT]"""

import itertools
import sys
import time

import cv2

from sensor.client import DEFAULT_PUSH_ENDPOINT, Pusher

video = cv2.VideoCapture(sys.argv[1])
interval = 1 / (video.get(cv2.CAP_PROP_FPS) or 30)
with Pusher(sys.argv[2] if len(sys.argv) > 2 else DEFAULT_PUSH_ENDPOINT) as pusher:
    for number in itertools.count():
        due = time.monotonic() + interval
        ok, picture = video.read()
        if not ok:
            break
        pusher.push(picture, "bgr8", stamp=time.time(), frame=number)
        time.sleep(max(0, due - time.monotonic()))  # a file would run ahead
