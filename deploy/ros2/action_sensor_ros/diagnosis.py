"""One verdict on the way from the camera's topic to the events."""

import math
from dataclasses import dataclass

OK, WARN, ERROR = range(3)  # as in DiagnosticStatus
RECENT_SECONDS = 5.0
FIGURES = ("state", "fps", "lag", "skipped_steps", "broken_frames", "broken_because")


@dataclass
class Facts:
    """The times are on the monotonic clock."""

    camera: str
    topic: str
    health: dict | str = "the sensor has not answered yet"  # or why it cannot be had
    image_at: float = -math.inf
    bad_image: str = ""
    bad_image_at: float = -math.inf
    broken_at: float = -math.inf  # when the daemon last refused a frame
    connected: bool = False
    silent: bool = False
    actor_at: float = math.inf  # when the first one appeared
    has_tracks: bool = False
    phrases_refusal: str | None = None

    def camera_health(self) -> dict:
        return {} if isinstance(self.health, str) else self.health["cameras"].get(self.camera, {})

    def note_health(self, health: dict | str, now: float) -> None:
        before, self.health = self.camera_health().get("broken_frames", math.inf), health
        if self.camera_health().get("broken_frames", 0) > before:
            self.broken_at = now

    def figures(self) -> dict[str, str]:
        return {key: str(value) for key, value in self.camera_health().items() if key in FIGURES and value is not None}

    def verdict(self, now: float) -> tuple[int, str]:
        """ERROR means that a fall would go unheard. The first cause on a frame's way is the one that is named."""
        camera, has_bad_images = self.camera_health(), now - self.bad_image_at < RECENT_SECONDS
        if now - self.image_at > RECENT_SECONDS:
            return (
                ERROR,
                self.bad_image
                if has_bad_images
                else f"no image on {self.topic}; check its name, and the parameter compressed",
            )
        if isinstance(self.health, str):
            return ERROR, self.health
        if not self.health["ready"]:
            return ERROR, f"the sensor is not ready: {'; '.join(self.health['problems'])}"
        if not camera:
            known = ", ".join(self.health["cameras"])
            return ERROR, f"the sensor has no camera '{self.camera}'; set the parameter camera to one of: {known}"
        if not self.connected:
            return ERROR, "the sensor takes no frames; check the parameter push, and the keys"
        if camera["state"] != "online":
            return ERROR, f"the camera is {camera['state']}: {camera['reason'] or 'it has had no frame yet'}"
        if self.silent:
            return ERROR, "no events come; check the parameter events, and the keys"
        if self.phrases_refusal:
            return ERROR, f"the phrases are not in use: {self.phrases_refusal}"
        warnings = [self.bad_image] * has_bad_images + self.health["problems"]
        if now - self.broken_at < RECENT_SECONDS:
            warnings.append(f"frames are refused: {camera['broken_because']}")
        if not self.has_tracks and now - self.actor_at > RECENT_SECONDS:
            warnings.append("no boxes come; set tracks.publish = true in the sensor's settings")
        return (WARN, "; ".join(warnings)) if warnings else (OK, "watching")
