"""Answers the previewer's questions."""

from sensor.web.consultant import serve
from sensor.web.previewer import answer

if __name__ == "__main__":
    serve(answer)
