"""Settings of the labelers."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from sensor.core.validation import Section


class LabelingSettings(Section):
    threshold: float | None = Field(None, ge=0, le=1)  # for phrases without their own; else the labeler's default
    video_model: bool = True  # X-CLIP beside SigLIP
    scene_correction: bool = True


class Objects2actionSettings(Section):
    embedding: Literal["fisher", "average"] = "fisher"
    variance: bool = False  # adds the gradients of the variances to a Fisher vector
    action_sparsity: int = Field(10, ge=0)  # the paper's T_z; 0 keeps every object
    video_sparsity: int = Field(100, ge=0)  # its T_v
    power: float = Field(0.25, gt=0, le=1)  # of the averaged probabilities; the paper leaves them at 1
    vectors: str | None = Field(None, pattern=r"^[\w-]+$")  # a gensim-data name
    vectors_file: Path | None = None
    classifier: str | None = None  # a backbone's name
    classifier_file: Path | None = None  # the card of any ONNX classifier

    @model_validator(mode="after")
    def _one_source_each(self) -> Self:
        for setting in ("vectors", "classifier"):
            if getattr(self, setting) and getattr(self, f"{setting}_file"):
                raise ValueError(f"both {setting} and {setting}_file are given; keep one of them")
        return self
