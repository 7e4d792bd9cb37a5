"""Makes video files for tests."""

from fractions import Fraction

import av


def read_pictures(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def write_video(path, pictures, fps=30, times=None, codec="libx264", **options):
    """With `times`, each picture is stamped with its own."""
    time_base = Fraction(1, 90_000)
    with av.open(str(path), "w") as container:
        if codec == "libx264":
            options = {"preset": "ultrafast", "crf": "18", "g": str(fps), **options}
        stream = container.add_stream(codec, rate=fps, options=options)
        stream.codec_context.time_base = time_base
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.height, stream.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.time_base, frame.pts = time_base, round((times[index] if times else index / fps) / time_base)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
