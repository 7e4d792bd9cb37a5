"""The second sign-in, which may watch and change nothing."""

import re
import time

import pytest

from sensor.config.loading import load_settings
from sensor.core.errors import InputError
from sensor.web.access import READ_ONLY
from sensor.web.server import application
from tests.web.stage import SETTINGS, Stage
from tests.web.test_access import EDIT, PAGES

expect = pytest.importorskip("playwright.sync_api").expect

TOKEN = "only-for-watching"
VIEWER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def shared(tmp_path):
    (tmp_path / "sensor.toml").write_text(f'console.read_only_token = "{TOKEN}"\nrules.r.kinds = ["person"]{SETTINGS}')
    with Stage(tmp_path) as stage:
        yield stage


def cookies_for(stage, token):
    cookies = stage.web.post("/session", data={"token": token}).headers.get_list("set-cookie")
    stage.web.cookies.clear()
    return {"Cookie": "; ".join(cookie.partition(";")[0] for cookie in cookies)}


def test_it_reads_everything_and_every_other_request_is_refused(shared):
    paths = application(shared, shared._edited, lambda *_: None, lambda: False).openapi()["paths"]
    changes = [(method, path) for path in paths for method in paths[path] if method not in ("get", "head")]
    changes = [(method, re.sub(r"{\w+}", "door", path)) for method, path in changes if path.startswith("/api")]
    assert len(changes) > 25
    for headers in VIEWER, cookies_for(shared, TOKEN):
        assert {shared.web.get(path, headers=headers).status_code for path in PAGES} == {200}
        for method, path in [*changes, ("post", "/api/a-route-of-tomorrow")]:
            answer = shared.web.request(method, path, headers=headers, json={})
            assert (answer.status_code, answer.json()) == (403, {"error": READ_ONLY}), path
    assert shared.web.put(**EDIT).status_code == 401  # even on loopback
    assert shared.web.put(**EDIT, headers=cookies_for(shared, shared.token)).status_code == 200


def test_changing_its_token_signs_out_only_the_viewers_and_changing_the_other_everyone(shared):
    def statuses(*sessions):
        shared.stop()
        shared.start()
        return [shared.web.get("/api/state", headers=each).status_code for each in sessions]

    owner, viewer = cookies_for(shared, shared.token), cookies_for(shared, TOKEN)
    shared.config.write_text(shared.config.read_text().replace(TOKEN, TOKEN * 2))
    assert statuses(owner, viewer) == [200, 401]
    viewer = cookies_for(shared, TOKEN * 2)
    (shared.data_dir / "console.token").unlink()
    assert statuses(owner, viewer) == [401, 401]


def test_the_two_tokens_must_differ():
    with pytest.raises(InputError, match="are the same") as refusal:
        load_settings(None, {"console": {"token": TOKEN, "read_only_token": TOKEN}})
    assert TOKEN not in str(refusal.value)


def test_the_console_offers_no_change(page, shared):
    alert, sent = shared.alert(time.time(), action="walking"), []
    page.goto(f"{shared.url}/#zones")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Read-only")).to_be_visible()
    page.on("request", lambda request: request.method == "GET" or sent.append(request.url))
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Watch", "Counts", "Rules"])
    expect(page.locator("#feed .card")).to_have_count(1)
    expect(page.locator("#see-all")).to_be_hidden()
    page.goto(f"{shared.url}/#rules?edit=r")
    expect(page.locator("#rule-list")).to_contain_text("Armed")
    expect(page.locator("#rule-list").get_by_role("button")).to_have_count(0)
    expect(page.locator("#rule-editor")).to_be_hidden()
    page.goto(f"{shared.url}/#alert={alert['alert']}")
    expect(page.locator("#alert-review").get_by_role("button", name="Wrong")).to_be_disabled()
    page.keyboard.type("wps")
    page.keyboard.press("Escape")
    assert sent == []
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
