"""A real RTSP server on loopback, with cameras that publish files to it."""

import base64
import hashlib
import json
import signal
import subprocess

from tests.support.programs import free_port, is_listening, program, wait_for

LOOPED = "-re", "-stream_loop", "-1"


def encode_like_a_camera(source, target, size="640:360", fps=30, codec="libx264", *more):
    """A key frame every second, and no B-frames."""
    quiet = ["-x265-params", "log-level=none"] if codec == "libx265" else []
    video = ["-vf", f"scale={size},fps={fps}", "-c:v", codec, "-preset", "veryfast", "-g", str(fps), "-bf", "0"]
    subprocess.run(
        [program("ffmpeg"), "-v", "error", "-y", "-i", source, "-an", *video, *quiet, *more, target], check=True
    )
    return target


class RtspServer:
    def __init__(self, folder, login=None, certificate=None, transport="tcp"):
        """With `login`, a user name and password, readers must give it. With `certificate`, they come over TLS."""
        self._plain_port = free_port(2)
        self.port = self._plain_port + bool(certificate)
        self._scheme = "rtsps" if certificate else "rtsp"
        self._transport = transport
        self._files = {}
        self._publishers = {}
        self._process = None
        reader = {"user": "any"}
        if login:
            digest = base64.b64encode(hashlib.sha256(login[1].encode()).digest()).decode()
            reader = {"user": login[0], "pass": f"sha256:{digest}"}
        self._config = folder / f"mediamtx-{self.port}.yml"
        users = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {**reader, "permissions": [{"action": "read"}]},
        ]
        config = {
            "logLevel": "error",
            "rtspAddress": f"127.0.0.1:{self._plain_port}",
            "rtspTransports": [transport],
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "readTimeout": "60s",  # so that publishers outlast a freeze
            "authInternalUsers": users,
            "paths": {"all_others": {}},
        }
        if transport == "udp":
            even = (free_port(3) + 1) // 2 * 2
            config |= {"rtpAddress": f"127.0.0.1:{even}", "rtcpAddress": f"127.0.0.1:{even + 1}"}
        if certificate:
            self.show(certificate)
            config |= {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{self.port}"}
            config |= dict.fromkeys(["rtspServerCert", "rtspServerKey"], str(self._config.with_suffix(".pem")))
        self._config.write_text(json.dumps(config))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def url(self, path="cam", login=""):
        return f"{self._scheme}://{login}127.0.0.1:{self.port}/{path}"

    def show(self, certificate):
        """From its next start."""
        self._config.with_suffix(".pem").write_bytes(certificate.read_bytes())

    def start(self):
        """Also brings back the cameras that it had."""
        self._process = subprocess.Popen(
            [program("mediamtx"), self._config], stdout=subprocess.DEVNULL, cwd=self._config.parent
        )
        wait_for(lambda: is_listening(self.port), what="MediaMTX")
        for path, file in list(self._files.items()):
            self.publish(file, path)

    def stop(self):
        for process in filter(None, [*self._publishers.values(), self._process]):
            process.kill()
            process.wait()
        self._publishers.clear()

    def freeze(self):
        """Like a camera that hangs with its connections open."""
        for process in [self._process, *self._publishers.values()]:
            process.send_signal(signal.SIGSTOP)

    def thaw(self):
        for process in [self._process, *self._publishers.values()]:
            process.send_signal(signal.SIGCONT)

    def publish(self, file, path="cam", skip=0):
        if old := self._publishers.get(path):
            old.kill()
            old.wait()
        self._files[path] = file
        self._send(path, *LOOPED, "-ss", str(skip), "-i", file, *self._to(path))
        return self.url(path)

    def publish_both(self, small, large):
        """Two streams of one camera, in step with each other: "cam" and "main"."""
        inputs = *LOOPED, "-i", small, *LOOPED, "-i", large
        self._send("cam", *inputs, "-map", "0", *self._to("cam"), "-map", "1", *self._to("main"))
        return self.url()

    def _to(self, path):
        target = f"rtsp://127.0.0.1:{self._plain_port}/{path}"
        return "-c", "copy", "-f", "rtsp", "-rtsp_transport", self._transport, target

    def _send(self, path, *flags):
        self._publishers[path] = subprocess.Popen([program("ffmpeg"), "-v", "fatal", *flags], stdin=subprocess.DEVNULL)
