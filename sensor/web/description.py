"""Serves /openapi.json: FastAPI's description of the routes, with the failures and the token that they all share."""

import re
from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse

from sensor.web.access import MAX_BODY_BYTES

INTRODUCTION = """\
Times are Unix seconds, unless they are called stream time. In an event, `at`, `start` and `end` are stream times.
A box is `[x0, y0, x1, y1]`, in fractions of the picture. An address in an answer begins at the sensor's root.
The manual's `api.md` says how filters and edits work, and its `events.md` what an event's fields mean."""
FAILURES = {
    400: "The request is invalid, or has a parameter that it does not take",
    401: "The token is missing or wrong",
    403: "Access is refused",
    404: "There is no such thing, or it has expired",
    409: "Someone else has changed it since you read it",
    411: "The body has no Content-Length",
    413: f"The body is over {MAX_BODY_BYTES:,} bytes",
    429: "Too many such requests; try again later",
    503: "The sensor is busy, or cannot read or store now; try again later",
}
FAILURE = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {"type": "string", "description": "The cause; the remedy"},
        "current": {"type": "object", "description": "After a clash of phrases, zones or states: what GET gives now"},
    },
}
TOKEN = {"type": "http", "scheme": "bearer", "description": "Needed off loopback, or with the setting `console.token`"}


def serve_description(app: FastAPI) -> None:
    """It is made on the first request, since most sensors never get one."""
    made = cache(lambda: description_of(app))
    app.add_api_route("/openapi.json", lambda: JSONResponse(made()), include_in_schema=False)


def description_of(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(
        title="action-sensor",
        version=version("action-sensor"),
        description=INTRODUCTION,
        servers=[{"url": "./"}],  # which holds behind a proxy too
        routes=app.routes,
    )
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            _complete(operation, method, path)
    components = document["components"]
    for stock in ("HTTPValidationError", "ValidationError"):
        del components["schemas"][stock]
    components["schemas"]["Failure"] = FAILURE
    components["securitySchemes"] = {"token": TOKEN}
    return document | {"security": [{"token": []}, {}]}


def _complete(operation: dict[str, Any], method: str, path: str) -> None:
    words = re.findall(r"\w+", path.removeprefix("/api"))
    summary, _, details = operation.pop("description", "").partition("\n\n")
    operation |= {"operationId": "_".join([method, *words]), "tags": words[:1], "summary": " ".join(summary.split())}
    operation |= {"description": details} if details else {}
    for parameter in operation.get("parameters", ()):
        schema = parameter["schema"]
        if choices := schema.pop("anyOf", None):  # an address cannot say null; the parameter is left out
            (choice,) = (each for each in choices if each != {"type": "null"})
            schema |= choice
    responses = operation["responses"]
    responses.pop("422", None)
    if len(sent := responses["200"]["content"]) > 1 and sent["application/json"] == {"schema": {}}:
        del sent["application/json"]  # FastAPI adds it beside every other media type
    shared = [400, 401, 403, 503] + [404] * ("{" in path) + [411, 413] * ("requestBody" in operation)
    for status, meaning in FAILURES.items():
        if (status in shared or str(status) in responses) and "content" not in responses.get(str(status), {}):
            content = {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}}
            responses[str(status)] = {"description": meaning, "content": content}
    operation["responses"] = dict(sorted(responses.items()))
