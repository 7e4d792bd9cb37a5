"""Says which files are to be made of each recording, and under which names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sensor.analysis.inputs import InputFile
from sensor.analysis.video_files import VideoFiles
from sensor.capture.folders import OWN_OUTPUT
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.events import Cleared, Event, Idle
from sensor.core.files import drafts_in


@dataclass(frozen=True)
class Plan:
    settings: Settings
    start_utc: float | None = None
    topic: str | None = None
    tracks: bool = False  # they are printed
    clips: Path | None = None
    drawn: Path | None = None
    features: Path | None = None

    @property
    def needs_every_step(self) -> bool:
        """Says whether the outputs need more than a journal keeps."""
        return bool(self.tracks or self.drawn or self.features)

    def video_files(self, recording: InputFile) -> VideoFiles:
        return VideoFiles(recording, self.topic)

    def drawn_file(self, recording: InputFile) -> Path | None:
        return self.drawn and self.drawn / f"{recording.label}.with-boxes.mp4"

    def features_file(self, recording: InputFile) -> Path | None:
        return self.features and self.features / f"{recording.stem}.npy"

    def clip_among(self, recordings: list[InputFile]) -> Path | None:
        """Returns a recording whose file could be overwritten by a clip of one of these recordings, if there is one."""
        labels = tuple(f"{each.label}." for each in recordings)
        paths = (each.path.resolve() for each in recordings if each.path.exists())
        clips = (path for path in paths if OWN_OUTPUT.fullmatch(path.name) and path.name.startswith(labels))
        return next((path for path in clips if self.clips and path.parent == self.clips.resolve()), None)

    def remove_drafts(self, recordings: list[InputFile]) -> None:
        """Removes the unfinished videos that workers were writing when they were ended."""
        for folder in filter(None, (self.clips, self.drawn)):
            marks = {self.video_files(each).mark for each in recordings}
            for draft, name in drafts_in(folder):
                if Path(name).stem in marks:
                    draft.unlink(missing_ok=True)

    def clip_files(self, recording: InputFile, events: Iterable[Event]) -> dict[str, Path]:
        """Returns the clips' wanted paths, by episode or alert. `VideoFiles.place` changes a name that is taken."""
        files: dict[str, Path] = {}
        taken: set[str] = set()
        for event in events:
            if self.clips and isinstance(event, Idle | Cleared):
                minutes, tenths = divmod(round(event.start * 10), 600)
                kind = "episode" if isinstance(event, Idle) else "alert-" + re.sub(r"\W+", "-", event.rule)[:24]
                name = first = f"{recording.label}.{minutes // 60:02}-{minutes % 60:02}-{tenths / 10:04.1f}.{kind}"
                number = 1
                while name.casefold() in taken:  # two actors may raise one rule at once
                    name = f"{first}-{(number := number + 1)}"
                taken.add(name.casefold())
                files[event.episode if isinstance(event, Idle) else event.alert] = self.clips / f"{name}.mp4"
        return files


def refuse_overwriting(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    read, written = {path.resolve() for path in filter(None, inputs) if path.exists()}, set[Path]()
    for path in filter(None, outputs):
        if path.resolve() in read:
            raise InputError(f"{path} is an input, and would be overwritten; write to another place")
        if path.resolve() in written:
            raise InputError(f"two outputs would be written to {path}; give each its own name")
        written.add(path.resolve())
