"""The list, the timeline and the export of the Watch page show the same things, under any tab and filters."""

import csv
import json
import re
import time

import pytest

from tests.web.stage import SETTINGS
from tests.web.test_browser import titles
from tests.web.test_browser_address import choice
from tests.web.test_editing import restart
from tests.web.test_exports import withheld
from tests.web.test_past import NOON

expect = pytest.importorskip("playwright.sync_api").expect


def exported(page, form):
    with page.expect_download() as download:
        page.get_by_role("link", name=f"Export {form}").click()
    text = download.value.path().read_text("utf-8-sig")
    return json.loads(text) if form == "JSON" else list(csv.DictReader(text.splitlines()))


def tab(page, name):
    return page.locator("#views").get_by_role("button", name=re.compile(f"^{name}"))


def test_each_tab_lists_draws_and_exports_the_same(page, stage):
    restart(stage, f"rules.r.kinds = 'person'\n{SETTINGS}")
    stage.cameras = {}  # so that the timeline ends with the last event
    stage.proposal("walking", at_utc=NOON - 600)
    withheld(stage, "falling", NOON - 300)
    for number, review in enumerate([{"pinned": True, "seen": True}, {"seen": True}, {}]):
        stage.clear(alert := stage.alert(NOON + 600 * number, text=f"Alert {number}", held=0.0), 0.001)
        stage.web.patch(f"/api/alerts/{alert['alert']}", json=review)
    page.goto(stage.url)
    marked = page.locator("#timeline .alerted")
    for name, numbers in [("Unseen", [2]), ("Alerts", [2, 1, 0]), ("Pinned", [0])]:
        tab(page, name).click()
        expect(titles(page)).to_have_text(texts := [f"Alert {number}" for number in numbers])
        expect(marked).to_have_count(len(texts))
        for form in ("CSV", "JSON"):
            assert [row["text"] for row in exported(page, form)] == texts
    marked.click()
    expect(page.locator("#feed-title")).to_have_text("Pinned alerts")
    page.locator("#feed").get_by_role("button", name="Pin", exact=True).click()
    expect(marked).to_have_count(0)

    page.get_by_role("button", name="Clear filters").click()
    tab(page, "Withheld").click()
    expect(titles(page)).to_have_count(1)
    expect(page.locator("#timeline button")).to_have_count(1)
    expect(page.locator("#timeline button")).to_have_accessible_name(re.compile(": 1 event, 0 named$"))
    assert [row["withheld"] for row in exported(page, "CSV")] == ["falling"]


def test_a_filter_that_is_hidden_is_off(page, stage):
    stage.clear(stage.alert(NOON, text="Someone"), 1)
    page.goto(f"{stage.url}/#watch?show=episodes&kind=animal")
    expect(choice(page, "Kind")).to_have_value("animal")
    tab(page, "Alerts").click()
    expect(titles(page)).to_have_text(["Someone"])
    expect(page.get_by_role("button", name="Clear filters")).to_be_hidden()
    expect(page).not_to_have_url(re.compile("kind="))
    page.go_back()
    expect(choice(page, "Kind")).to_have_value("animal")

    stage.clear(stage.alert(time.time() - 30), 1)
    page.goto(f"{stage.url}/#watch?show=alerts&kind=animal")
    expect(page.locator("#timeline .alerted").first).to_be_visible()
    page.goto(f"{stage.url}/#search?action=walking")
    expect(page.get_by_role("button", name="Clear filters")).to_be_hidden()
