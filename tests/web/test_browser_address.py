"""What is on screen is in the address."""

import time

import pytest

from tests.web.test_browser import titles

expect = pytest.importorskip("playwright.sync_api").expect


def choice(page, name):
    return page.locator("#filters").get_by_role("combobox", name=name)


def test_filters_outlast_a_reload_another_page_and_signing_in_and_back_undoes_them(page, exposed):
    exposed.proposal("a & b?", at_utc=time.time() - 7200)
    exposed.proposal("running")
    exposed.proposal("waving", "yard")
    page.goto(f"{exposed.url}/#watch?camera=door")
    page.get_by_label("Token").fill(exposed.token)
    page.keyboard.press("Enter")
    expect(titles(page)).to_have_text(["running", "a & b?"])
    choice(page, "Action").select_option("a & b?")
    page.reload()
    expect(titles(page)).to_have_text(["a & b?"])
    page.go_back()
    expect(titles(page)).to_have_count(2)
    choice(page, "Time").select_option("3600")
    for name in ("Zones", "Watch"):
        page.get_by_role("link", name=name, exact=True).click()
    expect(choice(page, "Time")).to_have_value("3600")
    expect(titles(page)).to_have_text(["running"])


def test_from_later_than_to_is_said(page, stage):
    stage.proposal("walking", at_utc=1_780_000_000)
    page.goto(f"{stage.url}/#watch?since=1780000100&until=1780000200")
    expect(page.get_by_text("No episode matches")).to_be_visible()
    expect(page.get_by_label("To", exact=True)).to_have_value("2026-05-29T05:30")
    page.get_by_label("To", exact=True).fill("2026-05-29T05:27:30")
    expect(page.get_by_text("From is later than To")).to_be_visible()
    page.locator("#filters").get_by_label("From").fill("2026-05-29T05:26:30")
    expect(page.get_by_text("From is later than To")).to_be_hidden()
    page.reload()
    expect(titles(page)).to_have_text(["walking"])
