"""Tries cameras for the console."""

from sensor.web.camera_trial import answer
from sensor.web.consultant import serve

if __name__ == "__main__":
    serve(answer)
