"""Writes the shipped means of SigLIP's and X-CLIP's vectors over a bank of unrelated clips.

    python -m benchmarks.bank

Some phrases fit every picture of a person, and the means take that bias out of any phrase. The bank has two halves
of equal weight: the films of `jhmdb`, and the surveillance clips of `fight` in which nobody fights.
"""

import numpy as np

from benchmarks.rig import DATA, records
from sensor.capture.recording import Recording
from sensor.config.loading import load_settings
from sensor.core.steps import StepFormat
from sensor.inference.runtime import Runtime
from sensor.inference.siglip import ImageTower
from sensor.inference.store import ModelStore
from sensor.inference.xclip import VideoTower
from sensor.naming.encoders.siglip import BANK, FRAMES


def middle_frames(path):
    with Recording(path) as recording:
        pictures = [step.picture for step in recording.steps(StepFormat())]
    middle = pictures[max((len(pictures) - FRAMES) // 2, 0) :][:FRAMES]
    return [middle[index * len(middle) // FRAMES] for index in range(FRAMES)]


def main():
    settings = load_settings()
    image, video = (tower(ModelStore(settings.models_dir), Runtime.of(settings)) for tower in (ImageTower, VideoTower))
    means = []
    for folder in (DATA / "jhmdb", DATA / "fight"):
        videos = records(folder).values()
        calm = [each for each in videos if not any(note["label"] == "fighting" for note in each["annotations"])]
        clips = (middle_frames(folder / each["file"]) for each in calm)
        vectors = [(image.embed([frames[FRAMES // 2]])[0], video.embed(frames)) for frames in clips]
        means.append([np.mean(each, axis=0) for each in zip(*vectors, strict=True)])
        print(f"{folder.name}: {len(vectors)} clips")
    siglip, xclip = (np.mean(each, axis=0, dtype=np.float32) for each in zip(*means, strict=True))
    np.savez(BANK, siglip=siglip, xclip=xclip)


if __name__ == "__main__":
    main()
