import itertools
import logging
import time
from contextlib import ExitStack

import pytest

from sensor.config.loading import load_settings
from sensor.core.errors import InputError
from sensor.web import sign_in
from sensor.web.access import MAX_BODY_BYTES
from sensor.web.live import MAX_STREAMS
from sensor.web.token import required_token
from tests.support.programs import wait_for
from tests.web.stage import SETTINGS, Stage

PAGES = ["/", "/static/js/main.js", "/metrics", "/api/state", "/api/cameras/door/picture", "/api/cameras/door/zones"]
PAGES += ["/api/episodes", "/api/timeline", "/api/names", "/api/phrases", "/api/events.csv"]
EDIT = {"url": "/api/phrases", "json": {"phrases": ["dancing"]}}


def test_loopback_needs_no_token_and_shows_no_password(stage):
    stage.proposal("walking")
    for path in [*PAGES, "/healthz", "/readyz"]:
        response = stage.web.get(path)
        assert response.status_code == 200, path
        assert b"hunter2" not in response.content
        assert response.headers["cross-origin-resource-policy"] == "same-origin"
        assert "default-src 'none'" in response.headers["content-security-policy"]
    assert not (stage.data_dir / "console.token").exists()


@pytest.mark.parametrize("host", ["localhost:8000", "LOCALHOST", "[::1]:8556", "127.0.0.1"])
def test_any_name_of_loopback_will_do(stage, host):
    assert stage.web.put(**EDIT, headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example", "Origin": "http://localhost.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_reads_and_changes_nothing(stage, headers):
    for path in [*PAGES, "/healthz", "/readyz", "/api/live"]:
        assert stage.web.get(path, headers=headers).status_code == 403, path
    assert stage.web.put(**EDIT, headers=headers).status_code == 403
    assert not stage.get("phrases")["edited"]


def test_another_site_may_link_to_the_console(stage):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert stage.web.get("/", headers=link).status_code == 200
    assert stage.web.get("/api/events.csv", headers=link).status_code == 403


def test_off_loopback_only_the_verdicts_need_no_token(exposed):
    right = {"Authorization": f"Bearer {exposed.token}", "Host": "gatehouse.example"}
    for path in PAGES:
        assert exposed.web.get(path).status_code == 401, path
        assert exposed.web.get(path, headers={"Authorization": "Bearer wröng".encode()}).status_code == 401
        assert exposed.web.get(path, headers=right).status_code == 200
    assert exposed.web.put(**EDIT).status_code == exposed.web.get("/api/live").status_code == 401
    for path in ("/healthz", "/readyz"):
        assert exposed.web.get(path).json() == {"ok": True}
        assert "door" in exposed.web.get(path, headers=right).json()["cameras"]


def test_a_session_comes_from_the_token_and_expires(exposed, monkeypatch):
    assert exposed.web.post("/session", data={"token": "wrong"}).status_code == 401
    assert not exposed.web.cookies
    cookie, _ = exposed.web.post("/session", data={"token": f" {exposed.token}\n"}).headers.get_list("set-cookie")
    # Not strict: a browser would withhold it from an alert's link in a mail or a chat, and ask for the token each time.
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and exposed.token not in cookie
    assert exposed.web.get("/api/state").status_code == 200
    assert exposed.web.put(**EDIT, headers={"Origin": "http://other.example"}).status_code == 403

    monkeypatch.setattr(sign_in, "SESSION_SECONDS", -5)
    name, value = (
        exposed.web.post("/session", data={"token": exposed.token}).headers["set-cookie"].split(";")[0].split("=")
    )
    prolonged = f"{int(time.time()) + 999}.{value.partition('.')[2]}"
    for session in (value, prolonged):
        assert exposed.web.get("/", headers={"Cookie": f"{name}={session}"}).status_code == 401


def test_over_plain_http_another_sites_link_opens_only_the_page(exposed):
    """There a browser sends no Sec-Fetch-Site, and of the cookies only the lax one."""
    lax, strict = exposed.web.post("/session", data={"token": exposed.token}).headers.get_list("set-cookie")
    assert "SameSite=strict" in strict
    for referrer, status in [("", 401), (f"{exposed.url}0/", 401), (f"{exposed.url}/", 200)]:
        headers = {"Cookie": lax.partition(";")[0], "Referer": referrer}
        assert exposed.web.get("/", headers=headers).status_code == 200
        assert exposed.web.get("/api/events.csv", headers=headers).status_code == status
    assert exposed.web.delete("/session", headers={"Origin": "http://other.example"}).status_code == 403


def test_the_token_is_made_once_kept_private_and_never_logged(tmp_path, caplog):
    caplog.set_level(logging.INFO, "sensor")
    settings, path = load_settings(flags={"data_dir": tmp_path}), tmp_path / "console.token"
    assert required_token(settings, "127.0.0.1") is required_token(settings, "::1") is None
    token = required_token(settings, "::")
    assert token == required_token(settings, "192.0.2.1") == path.read_text().strip()
    assert path.stat().st_mode & 0o077 == 0
    assert str(path) in caplog.text and token not in caplog.text
    path.write_text("")
    with pytest.raises(InputError, match="delete the file"):
        required_token(settings, "::")


def test_a_token_in_the_settings_counts_on_loopback_too(tmp_path):
    config = tmp_path / "sensor.toml"
    config.write_text(f'{SETTINGS}[console]\ntoken = "0123456789abcdef"')
    with Stage(tmp_path) as stage:
        assert stage.web.get("/api/state").status_code == 401
        assert stage.web.get("/api/state", headers={"Authorization": "Bearer 0123456789abcdef"}).status_code == 200
    config.write_text('[console]\ntoken = ""')
    with pytest.raises(InputError, match="16 to 512"):
        load_settings(config)


def test_bodies_are_bounded(stage):
    assert stage.web.put("/api/phrases", content=b" " * (MAX_BODY_BYTES + 1)).status_code == 413
    assert stage.web.put("/api/phrases", content=iter([b"{}"])).status_code == 411


def test_live_connections_are_bounded_and_their_places_come_back(stage):
    def status():
        with stage.web.stream("GET", "/api/live") as response:
            return response.status_code

    with ExitStack() as stack:
        streams = [stack.enter_context(stage.web.stream("GET", "/api/live")) for _ in range(MAX_STREAMS)]
        assert {stream.status_code for stream in streams} == {200}
        assert status() == 503
        assert stage.web.get("/healthz").status_code == 200
    wait_for(lambda: status() == 200, 10)


def signed_in(stage):
    """The headers of a browser with a session of its own."""
    cookies = stage.web.post("/session", data={"token": stage.token}).headers.get_list("set-cookie")
    stage.web.cookies.clear()
    return {"Cookie": "; ".join(cookie.partition(";")[0] for cookie in cookies)}


def test_signing_out_ends_that_session_and_its_live_stream_but_no_other(exposed):
    def statuses():
        return [
            exposed.web.get(path, headers=each).status_code for each in (mine, other) for path in ("/", "/api/state")
        ]

    mine, other = signed_in(exposed), signed_in(exposed)
    with exposed.web.stream("GET", "/api/live", headers=mine) as live:
        assert statuses() == [200] * 4 and live.status_code == 200
        assert exposed.web.delete("/session", headers=mine).json() == {"signed_in": False}
        assert len(list(itertools.islice(live.iter_lines(), 30))) < 30
    assert statuses() == [401, 401, 200, 200]
    assert exposed.web.get("/session", headers=mine).json() == {"signed_in": False, "read_only": False}
    assert exposed.web.get("/api/state", headers=signed_in(exposed)).status_code == 200
    exposed.stop()
    exposed.start()
    assert statuses() == [401, 401, 200, 200]


def test_only_real_sessions_are_remembered_as_ended_and_only_until_they_expire(exposed):
    exposed.stop()
    (folder := exposed.data_dir / "signed-out").mkdir(exist_ok=True)
    (folder / "1000-expired").touch()
    exposed.start()
    mine = signed_in(exposed)
    for headers in ({}, {"Cookie": mine["Cookie"].replace("=", "=9", 1)}, mine, mine):
        assert exposed.web.delete("/session", headers=headers).status_code == 200
    (ended,) = folder.iterdir()
    assert f"={ended.name}." in mine["Cookie"]


def test_a_sign_out_that_cannot_be_stored_holds_for_now_and_says_so(exposed):
    mine = signed_in(exposed)
    (exposed.data_dir / "signed-out").rmdir()
    (exposed.data_dir / "signed-out").touch()
    assert "until the sensor restarts" in exposed.web.delete("/session", headers=mine).json()["error"]
    assert exposed.web.get("/api/state", headers=mine).status_code == 401
