"""Says in plain words what is wrong with a value, where pydantic would speak of inputs, types and patterns."""

from collections.abc import Mapping
from typing import Any

_LIST, _TABLE = "write it as a list, in [ ]", "write it as names with their values, in { }"
# By the kind of problem, or by its first word.
REASONS = {
    "missing": "it is missing",
    "greater_than": "it must be more than {gt}",
    "greater_than_equal": "it must be at least {ge}",
    "less_than": "it must be less than {lt}",
    "less_than_equal": "it must be at most {le}",
    "too_long": "it may have at most {max_length} entries",
    "too_short": "it needs at least {min_length} entries",
    "string_type": "write it as text, in quotes",
    "string_too_long": "it may have at most {max_length} characters",
    "string_too_short": "it is empty or too short",
    "string_unicode": "it holds half of a character; type it again",
    "string_pattern_mismatch": "it is not in the right form; copy it again, whole",
    "literal_error": "it must be {expected}",
    "int": "it must be a whole number",
    "float": "it must be a number",
    "finite": "it must be a number",
    "bool": "it must be true or false",
    "list": _LIST,
    "tuple": _LIST,
    "dict": _TABLE,
    "model": _TABLE,
}


def reason(problem: Mapping[str, Any]) -> str:
    kind = problem["type"]
    if (wording := REASONS.get(kind) or REASONS.get(kind.partition("_")[0])) is None:
        return str(problem["msg"]).removeprefix("Value error, ")
    for name, value in problem.get("ctx", {}).items():
        wording = wording.replace(f"{{{name}}}", f"{value:.15g}" if isinstance(value, float) else str(value))
    return wording
