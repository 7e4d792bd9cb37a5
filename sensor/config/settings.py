"""All settings. docs/configuration.md leads to each."""

import socket
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

import platformdirs
from pydantic import Field, PrivateAttr, ValidationInfo, ValidatorFunctionWrapHandler, field_validator, model_validator
from pydantic_core import PydanticCustomError

from sensor.config.address import Address
from sensor.config.alerts import MAX_WEBHOOKS, DestinationName, MqttSettings, WebhookSettings
from sensor.config.assistant import AssistantSettings
from sensor.config.cameras import MAX_CAMERAS, CameraName, CameraSettings
from sensor.config.console import ConsoleSettings
from sensor.config.discovery import LOCAL_NETWORK, Places
from sensor.config.features import FeatureSettings
from sensor.config.labeling import LabelingSettings, Objects2actionSettings
from sensor.config.names import admits, among, plain
from sensor.config.notify import MAX_DESTINATIONS, NotifySettings
from sensor.config.phrases import Phrase, Phrases, default_phrases
from sensor.config.proposals import DEFAULT_PROPOSER, PaperSettings
from sensor.config.rules import MAX_RULES, RuleName, RuleSettings, TimeZone
from sensor.config.service import Endpoint, HttpAddress, JournalSettings, MediaSettings, ZeroMqSettings
from sensor.config.share import ShareSettings
from sensor.core.steps import DEFAULT_STRIDE
from sensor.core.validation import Section

APP = "action-sensor"
PAPERS_STACK = {"backbone": "googlenet", "proposer": "paper", "labeler": "objects2action"}


class TrackSettings(Section):
    publish: bool = False


_UNLISTED_CAMERA = CameraSettings()  # asked for several times in each step


class Settings(Section):
    name: CameraName = Field(default_factory=socket.gethostname)
    cameras: dict[CameraName, CameraSettings] = Field({}, max_length=MAX_CAMERAS)
    discover_at: Places = (LOCAL_NETWORK,)
    actions: Phrases | None = None  # None is the default list; with an empty one, only rules name phrases
    share: ShareSettings | None = None
    rules: dict[RuleName, RuleSettings] = Field({}, max_length=MAX_RULES)
    timezone: TimeZone | None = None  # None is the machine's
    assistant: AssistantSettings | None = None

    data_dir: Path | None = None  # `run` falls back on the user's data folder; `analyze` then stores nothing
    models_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path(APP) / "models")
    journal: JournalSettings = JournalSettings()
    media: MediaSettings = MediaSettings()

    bind: Endpoint = "tcp://127.0.0.1:5556"
    zeromq: ZeroMqSettings = ZeroMqSettings()
    http: HttpAddress = "127.0.0.1:8556"
    console: ConsoleSettings = ConsoleSettings()
    mqtt: MqttSettings | None = None
    webhooks: dict[DestinationName, WebhookSettings] = Field({}, max_length=MAX_WEBHOOKS)
    notify: dict[DestinationName, NotifySettings] = Field({}, max_length=MAX_DESTINATIONS)
    log_format: Literal["text", "json"] = "text"

    device: Literal["auto", "cuda", "openvino", "cpu", "intel-gpu"] = "auto"
    precision: Literal["auto", "int8", "bf16", "fp32"] = "auto"
    threads: int | None = Field(None, ge=1, le=256)

    detector: str = "auto"
    tracks: TrackSettings = TrackSettings()
    backbone: str = "resnet50"
    features: FeatureSettings = FeatureSettings()
    stride: int = Field(DEFAULT_STRIDE, ge=1, le=30)

    proposer: str = DEFAULT_PROPOSER
    sensitivity: float = Field(0.5, ge=0, le=1)
    paper: PaperSettings = PaperSettings.model_validate({})

    labeler: str = "siglip"
    labeling: LabelingSettings = LabelingSettings()
    objects2action: Objects2actionSettings = Objects2actionSettings()

    preset: Literal["papers"] | None = None

    _only_read: Path | None = PrivateAttr(None)  # the `data_dir` that `storing_in` has set aside
    _former_titles: dict[str, str] = PrivateAttr({})

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, values: Any) -> Any:
        if values.get("preset") != "papers":
            return values
        own = values.get("objects2action", {})
        return PAPERS_STACK | values | {"objects2action": {"power": 1} | own if isinstance(own, dict) else own}

    @field_validator("actions", mode="wrap")
    @classmethod
    def _may_be_empty(cls, value: Any, check: ValidatorFunctionWrapHandler) -> Any:
        """Only `[]` means no phrases. An empty text or file is more likely a mistake, and is refused."""
        return () if value in ([], ()) else check(value)

    @field_validator("cameras", "rules", "webhooks", "notify", mode="before")
    @classmethod
    def _are_named_sections(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, dict) and all(isinstance(entry, dict | Section) for entry in value.values()):
            return value
        remedy = "give each its own section, headed [{kind}.NAME], with its settings below"
        raise PydanticCustomError("named_sections", remedy, {"kind": info.field_name})

    @model_validator(mode="after")
    def _has_a_share(self) -> Self:
        if self.share:
            self.share.index_of(self.name)
            if unknown := self.share.pinned.keys() - self.cameras.keys():
                raise ValueError(f"share.pinned names '{min(unknown)}', which is not a camera; correct it")
        return self

    @model_validator(mode="after")
    def _destinations_differ(self) -> Self:
        if both := among(self.webhooks, self.notify):
            raise ValueError(
                f"'{both[0]}' is under both [notify] and [webhooks]; rename one, since rules go by the name"
            )
        return self

    def data_folder(self) -> Path:
        return self.data_dir or platformdirs.user_data_path(APP)

    def storing_in(self, folder: Path | None) -> Self:
        """Returns settings that store in that folder or nowhere. With None, `data_dir` still gives what was taught."""
        changed = self.model_copy(update={"data_dir": folder})
        changed._only_read = self.teaching_dir()
        return changed

    def teaching_dir(self) -> Path | None:
        """Returns the folder that marks and the examples from events are read from, if one is set."""
        return self.data_dir or self._only_read

    def camera(self, name: str | None) -> CameraSettings:
        return self.cameras.get(name or "") or _UNLISTED_CAMERA

    def title(self, camera: str) -> str:
        return self.camera(camera).title or self._former_titles.get(camera, camera)

    def former_titles(self) -> dict[str, str]:
        """Returns the last title of each renamed camera that is gone, since its events and counts stay."""
        return self._former_titles

    def with_former_titles(self, titles: dict[str, str]) -> Self:
        changed = self.model_copy()
        changed._former_titles = titles
        return changed

    def address(self, camera: str) -> Address:
        return replace(self.cameras[camera].address(), access=self.zeromq.access())

    def strictness(self, camera: str) -> float:
        """What its thresholds are multiplied by: 2 at sensitivity 0, and a half at 1."""
        own = self.camera(camera).sensitivity
        return float(2 ** (1 - 2 * (self.sensitivity if own is None else own)))

    def watched(self) -> dict[str, CameraSettings]:
        """The cameras that have a source, and are this sensor's to watch."""
        share, cameras = self.share, {name: camera for name, camera in self.cameras.items() if camera.source}
        return {name: cameras[name] for name in cameras if not share or share.owner(name) == share.index_of(self.name)}

    def has_sources(self) -> bool:
        return any(camera.source for camera in self.cameras.values())

    def has_schedules(self) -> bool:
        return any(rule.hours or rule.days for rule in self.rules.values())

    def listed_phrases(self, camera: str | None) -> Phrases:
        return self.camera(camera).actions or (default_phrases() if self.actions is None else self.actions)

    def has_phrases(self) -> bool:
        """Whether any camera is watched for a phrase."""
        rules_phrases = any(rule.phrases for rule in self.rules.values())
        return self.actions != () or rules_phrases or any(camera.actions for camera in self.cameras.values())

    def needs_labeler(self) -> bool:
        """Whether the labeler's models are needed."""
        return self.has_phrases() or any(camera.states for camera in self.cameras.values())

    def negated_phrases(self, camera: str | None) -> list[str]:
        """Returns the phrases that are in the `not_actions` of a rule for this camera."""
        rules = (rule for rule in self.rules.values() if camera is not None and admits(rule.cameras, camera))
        return [name for rule in rules for name in rule.not_actions]

    def phrases(self, camera: str | None) -> Phrases:
        """All that it is watched for: those that are listed, and those that only a rule names."""
        listed = self.listed_phrases(camera)
        rules = (rule for rule in self.rules.values() if camera is not None and admits(rule.cameras, camera))
        if not (wanted := {plain(name): name for rule in rules for name in rule.phrases}):
            return listed
        known = {plain(phrase.name) for phrase in listed}
        return *listed, *(Phrase(name=name) for key, name in wanted.items() if key not in known)
