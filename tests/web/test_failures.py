"""Every route refuses what it does not understand, in plain words."""

import re

import pytest

from tests.web.described import description

INTERNALS = re.compile(r"Input should|Field required|Value error|String should|pattern|Not Found|Not Allowed|parsing")


def addresses():
    for path, methods in description()["paths"].items():
        filled = re.sub(r"\{.*?\}", "1" * 16, path.replace("{camera}", "door").replace("{form}", "csv"))
        yield from ((method, filled) for method in methods if path.startswith("/api/"))


def test_every_route_refuses_an_unknown_filter_and_words_a_wrong_body_plainly(stage):
    routes = list(addresses())
    assert len(routes) > 30
    for method, path in routes:
        response = stage.web.request(method, f"{path}?camra=door", json={})
        assert response.status_code == 400 and "no parameter 'camra'" in response.json()["error"], path
        for body in (b"", b"{", b"\xff", b"[]", b'{"x": 1}', b'{"phrases": 1, "rule": 1, "zones": 1, "id": 1}'):
            if method in ("put", "post"):
                response = stage.web.request(method, path, content=body, headers={"Content-Type": "application/json"})
                assert response.is_client_error and not INTERNALS.search(response.json()["error"]), response.text


@pytest.mark.parametrize(
    ("request_line", "error"),
    [
        ("GET search", "'q' is missing; add it to the address"),
        ("GET search?q=a&action=b", "a search takes no 'action'"),
        ("GET episodes?camera=door&camera=yard", "'camera' is given 2 times; give it once"),
        ("GET episodes?limit=0", "'limit' is wrong: it must be at least 1"),
        ("GET episodes?since=today", "'since' is wrong: it must be a number"),
        ("GET actors?present", "'present' is wrong: it must be true or false"),
        ("GET actors?presnt", "there is no parameter 'presnt' here; it takes"),
        ("GET actors/x", "the actor in the address is wrong: it is not in the right form"),
        ("GET episode", "there is nothing at this address"),
        ("POST state", "this address does not take that method"),
    ],
)
def test_the_words(stage, request_line, error):
    method, path = request_line.split()
    assert stage.web.request(method, f"/api/{path}").json()["error"].startswith(error)


def test_a_picture_can_be_asked_for_past_a_cache(stage):
    assert stage.web.get("/api/cameras/door/picture?small=true&_=17").status_code == 200


def test_a_fault_of_the_sensor_shows_no_internals(stage, monkeypatch):
    monkeypatch.setattr(stage, "status", lambda: {}["secret"])
    response = stage.web.get("/api/state")
    assert response.status_code == 500 and "its log" in response.json()["error"] and "secret" not in response.text
