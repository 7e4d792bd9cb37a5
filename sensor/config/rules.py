"""Settings of a rule."""

import re
import zoneinfo
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from sensor.config.cameras import is_camera_name
from sensor.config.names import MAX_NAMES, Name, Names, among, listed, plain
from sensor.config.phrases import Wording
from sensor.core.validation import Section

MAX_RULES = 256
MAX_SECONDS = 7 * 86_400
DAY_MINUTES = 24 * 60
DAYS = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
ABOUT_ACTORS = "zones", "kinds", "actions", "not_actions", "at_least", "crosses", "unattended"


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


def _lowered(value: Any) -> Any:
    return plain(value) if isinstance(value, str) else value


RuleName = Annotated[str, AfterValidator(_checked_name)]
TimeZone = Annotated[str, AfterValidator(_checked_zone)]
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
    offline: bool = False
    hours: Annotated[str, AfterValidator(_checked_hours)] | None = None
    days: Annotated[tuple[Annotated[str, BeforeValidator(_checked_day)], ...], BeforeValidator(listed)] = ()
    notify: Names = ()

    @model_validator(mode="after")
    def _can_come_true(self) -> Self:
        if self.direction and not self.crosses:
            raise ValueError("direction needs a line; set crosses to its name")
        given = [key for key in ABOUT_ACTORS if getattr(self, key) != RuleSettings.model_fields[key].default]
        if self.offline and given:
            raise ValueError(f"a camera that is offline shows no actor; move {given[0]} to a rule of its own")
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

    def condition(self) -> Self:
        """Without what can change while an alert stands."""
        return self.model_copy(update={"notify": (), "hours": None, "days": ()})
