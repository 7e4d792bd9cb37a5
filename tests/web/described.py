"""Checks each answer that a test gets against /openapi.json, so that the description cannot fall behind the routes."""

import json
import re
from functools import cache
from unittest import mock

import jsonschema_rs

from sensor.web.description import description_of
from sensor.web.server import application


def _closed(schema):
    """The description lets a later version add fields, but this one must describe all that it sends."""
    return schema | {"additionalProperties": False} if "properties" in schema and "type" in schema else schema


@cache
def description():
    return description_of(application(mock.MagicMock(), None, lambda *_: None, bool))


@cache
def _validator(schema):
    whole = json.dumps(json.loads(schema) | {"components": description()["components"]})
    return jsonschema_rs.Draft202012Validator(json.loads(whole, object_hook=_closed))


def _operation(method, path):
    fitting = (
        operations[method]
        for template, operations in description()["paths"].items()
        if method in operations and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template.replace(".", r"\.")), path)
    )
    return next(fitting, None)


def check_answer(response):
    request, status = response.request, str(response.status_code)
    if status == "500" or not (operation := _operation(request.method.lower(), request.url.path)):
        return
    where = f"{request.method} {request.url.path} gave {status}, and /openapi.json (see sensor/web/shapes.py)"
    assert status in operation["responses"], f"{where} lacks that status"
    if content := operation["responses"][status].get("content"):
        media_type = response.headers["content-type"].partition(";")[0]
        assert media_type in content, f"{where} lacks {media_type}"
        if media_type == "application/json":
            errors = _validator(json.dumps(content[media_type]["schema"])).iter_errors(json.loads(response.read()))
            assert not (wrong := [(each.instance_path, each.message) for each in errors]), f"{where} differs: {wrong}"
