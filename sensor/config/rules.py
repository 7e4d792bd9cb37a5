"""Settings of a rule."""

import re
import zoneinfo
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from sensor.config.cameras import is_camera_name
from sensor.config.names import MAX_NAMES, Name, Names, among, listed, plain
from sensor.config.phrases import Wording
from sensor.core.validation import Section

MAX_RULES = 256
MAX_SECONDS = 7 * 86_400
DAY_MINUTES = 24 * 60
DAYS = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
MAX_QUESTION_LENGTH = 500
ABOUT_ACTORS = "zones", "kinds", "actions", "not_actions", "at_least", "crosses", "unattended"
# The keys that make a rule about something else than an actor, each with the keys that can go with it.
GOES_WITH = {
    "offline": (),
    "tampered": ("ask",),
    "object": ("zones", "state", "ask"),
    "motionless": ("zones", "kinds", "state", "ask"),
    "at_most": ("zones", "kinds", "actions", "not_actions", "state", "ask"),
}


def _checked_name(text: str) -> str:
    if not is_camera_name(text):
        raise ValueError("a rule's name is up to 64 letters, digits, spaces, dots, dashes and underscores")
    return text


def minutes_of(hours: str) -> tuple[int, int]:
    """When a span begins and ends, since midnight."""
    clock = r"([01]?\d|2[0-3]|24(?=[:.]00))[:.]([0-5]\d)"
    if not (match := re.fullmatch(rf"\s*{clock}\s*(?:[-–—]|to)\s*{clock}\s*", hours)):
        raise ValueError('write a span on the 24-hour clock, such as "22:00-06:00"')
    hour, minute, last_hour, last_minute = map(int, match.groups())
    return (60 * hour + minute) % DAY_MINUTES, 60 * last_hour + last_minute


def _checked_hours(hours: str) -> str:
    first, last = minutes_of(hours)
    if first == last:
        raise ValueError("the span ends when it begins; for the whole day, leave hours out")
    return "-".join(f"{minutes // 60:02}:{minutes % 60:02}" for minutes in (first, last))


def _checked_day(text: Any) -> str:
    word = plain(str(text))
    if len(word) < 3 or not (days := [day for day in DAYS if day.startswith(word)]):
        raise ValueError(f'\'{word[:20]}\' is no day; list each one, as in ["mon", "tue", "wed"]')
    return days[0][:3]


def _checked_zone(name: str) -> str:
    spellings = {zone.casefold(): zone for zone in zoneinfo.available_timezones()}
    if (zone := spellings.get(name.strip().replace(" ", "_").casefold())) is None:
        raise ValueError(f"'{name[:40]}' is no time zone; write a name such as Europe/Berlin or America/New_York")
    return zone


def _checked_state(text: str) -> str:
    name, _, value = (part.strip() for part in text.partition(":"))
    if not (name and value):
        raise ValueError('write the name of the state and its value, such as "door:open"')
    return f"{name}:{value}"


def _lowered(value: Any) -> Any:
    return plain(value) if isinstance(value, str) else value


RuleName = Annotated[str, AfterValidator(_checked_name)]
TimeZone = Annotated[str, AfterValidator(_checked_zone)]
Question = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUESTION_LENGTH)]
PhraseNames = Annotated[tuple[Wording, ...], BeforeValidator(listed), Field(max_length=MAX_NAMES)]


class RuleSettings(Section):
    """An empty list stands for any, but an empty `notify` for nobody."""

    cameras: Names = ()
    zones: Names = ()
    kinds: Names = ()
    actions: PhraseNames = ()
    not_actions: PhraseNames = ()  # the actor must have been seen well, and with none of these
    for_seconds: float = Field(0, ge=0, le=MAX_SECONDS)
    at_least: int = Field(1, ge=1, le=64)
    crosses: Name | None = None
    direction: Annotated[Literal["left", "right"] | None, BeforeValidator(_lowered)] = None
    unattended: bool = False
    at_most: int | None = Field(None, ge=0, le=63)
    motionless: bool = False
    object: Annotated[Literal["left", "taken"] | None, BeforeValidator(_lowered)] = None
    state: Annotated[Name, AfterValidator(_checked_state)] | None = None
    tampered: bool = False
    offline: bool = False
    ask: Question | None = None  # for the assistant, before anyone is told
    hours: Annotated[str, AfterValidator(_checked_hours)] | None = None
    days: Annotated[tuple[Annotated[str, BeforeValidator(_checked_day)], ...], BeforeValidator(listed)] = ()
    notify: Names = ()

    @model_validator(mode="after")
    def _can_come_true(self) -> Self:
        if self.direction and not self.crosses:
            raise ValueError("direction needs a line; set crosses to its name")
        given = self._given(*GOES_WITH, *ABOUT_ACTORS, "state", "ask")
        if (main := next(iter(self._given(*GOES_WITH)), None)) and (
            clash := next((key for key in given if key not in (main, *GOES_WITH[main])), None)
        ):
            cause = "a camera that is offline shows no actor" if self.offline else f"{main} does not go with {clash}"
            raise ValueError(f"{cause}; move {clash} to a rule of its own")
        if self.object == "taken" and self.for_seconds:
            raise ValueError("a thing is taken in one moment; take out for_seconds")
        if self.unattended and "person" in map(plain, self.kinds):
            raise ValueError('with unattended, kinds says what was left, as in ["bag"]; take out "person"')
        if any("|" in action for action in self.phrases):
            raise ValueError("give only the phrase here, and its wordings and threshold in the camera's actions")
        if both := among(self.actions, self.not_actions):
            raise ValueError(f"'{both[0]}' is in both actions and not_actions; take it out of one")
        return self

    @property
    def phrases(self) -> tuple[str, ...]:
        """Returns all the phrases that it names, which the sensor must therefore watch for."""
        return *self.actions, *self.not_actions

    @property
    def wanted_state(self) -> tuple[str, str]:
        """Returns the name and the value that `state` gives."""
        name, _, value = (self.state or "").partition(":")
        return name, value

    @property
    def is_about_absence(self) -> bool:
        return self.motionless or self.at_most is not None

    @property
    def is_about_state(self) -> bool:
        """Whether it needs only its state. Beside other keys, `state` says when those count."""
        return self.state is not None and not self._given(*GOES_WITH, *ABOUT_ACTORS)

    @property
    def waits(self) -> bool:
        """Whether it is about the scene as a whole, so that its wait can go on after a break."""
        return self.is_about_absence or self.tampered or self.is_about_state

    def condition(self) -> Self:
        """Without what can change while an alert stands."""
        return self.model_copy(update={"notify": (), "hours": None, "days": (), "ask": None})

    def _given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key) != RuleSettings.model_fields[key].default]
