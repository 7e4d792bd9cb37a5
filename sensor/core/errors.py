"""Failures that a user can mend. The message is one line: the cause, then the remedy."""


class SensorError(Exception):
    exit_status = 1


class InputError(SensorError):
    """Wrong usage, or input that cannot be read."""

    exit_status = 2


class StaleEdit(InputError):
    """It would overwrite a change that its author has not seen."""
