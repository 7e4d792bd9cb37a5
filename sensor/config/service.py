"""Settings of what the daemon stores and serves."""

from pydantic import Field

from sensor.validation import Section


class JournalSettings(Section):
    max_days: float = Field(90, gt=0)
    max_mb: float = Field(2000, ge=1)
