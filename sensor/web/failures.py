"""Turns whatever goes wrong with a request into one plain sentence."""

from collections import Counter
from collections.abc import Iterator
from http import HTTPStatus
from typing import get_args, get_origin

from fastapi import FastAPI, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from sensor.core.errors import InputError, SensorError, StaleEdit
from sensor.core.mistakes import reason
from sensor.web.access import refusal

CACHE_BUSTER = "_"
ROUTING = {
    404: "there is nothing at this address; check its spelling",
    405: "this address does not take that method",
    400: "the request cannot be read; send JSON in UTF-8",
}


def explain_failures(app: FastAPI) -> None:
    for error in (HTTPException, RequestValidationError, SensorError, Exception):
        app.add_exception_handler(error, _explain)


async def refuse_unknown_parameters(request: Request) -> None:
    """A misspelt filter would seem to match everything, and so would the first of two values."""
    known = dict(_parameters(request.scope["route"].dependant))
    # Where there is nothing to misspell, a bare word only tells a picture's versions apart.
    given = Counter(name for name, value in request.query_params.multi_items() if known or value)
    for name, count in given.items():
        if name not in known and name != CACHE_BUSTER:
            raise InputError(f"there is no parameter '{name[:40]}' here; it takes {', '.join(known) or 'none'}")
        if count > 1 and not known.get(name):
            raise InputError(f"'{name}' is given {count} times; give it once")


def _parameters(dependant: Dependant) -> Iterator[tuple[str, bool]]:
    """Yields each query parameter's name, and whether it may be repeated."""
    for field in dependant.query_params:
        kind = field.field_info.annotation
        yield field.alias, list in map(get_origin, (kind, *get_args(kind)))
    for inner in dependant.dependencies:
        yield from _parameters(inner)


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status = error.status_code
        is_stock = error.detail in (HTTPStatus(status).phrase, "There was an error parsing the body")
        return refusal(status, ROUTING.get(status, error.detail) if is_stock else error.detail)
    if isinstance(error, RequestValidationError):
        return refusal(400, _mistake(error))
    if isinstance(error, SensorError):
        return refusal(
            409 if isinstance(error, StaleEdit) else 400 if isinstance(error, InputError) else 503, str(error)
        )
    return refusal(500, "something went wrong in the sensor; its log has the details")


def _mistake(error: RequestValidationError) -> str:
    problem = error.errors()[0]
    place, *names = (part for part in problem["loc"] if isinstance(part, str))
    if place == "body" and (not names or not isinstance(error.body, dict)):
        return "send a JSON object, with Content-Type: application/json"
    if problem["type"] == "missing":
        return f"'{names[0]}' is missing; add it to the {'JSON object' if place == 'body' else 'address'}"
    if problem["type"] == "extra_forbidden":
        return f"there is no field '{names[0][:40]}' here; leave it out"
    return f"{f'the {names[0]} in the address' if place == 'path' else repr(names[0])} is wrong: {reason(problem)}"
