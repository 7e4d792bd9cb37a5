"""The counts over HTTP, and their page."""

import csv
import io
from pathlib import Path

import pytest

from tests.support.counts import store_hour
from tests.web.stage import SETTINGS, Stage

ZONE, ODD = "Asia/Kolkata", "<b>porch</b> & ?"
DRAWN = f'[cameras.door.zones]\n"{ODD}" = [[0, 0], [1, 0], [1, 1]]'


@pytest.fixture
def counted(tmp_path):
    (tmp_path / "sensor.toml").write_text(f'timezone = "{ZONE}"\n{SETTINGS}{DRAWN}')
    with Stage(tmp_path) as stage:
        for when, visits in (("04-27T09:00", 7), ("05-01T09:00", 30), ("05-01T10:00", 0)):
            store_hour(stage.data_dir, f"2026-{when}", ZONE, visits=visits, left=visits, zone=ODD)
        yield stage


def test_the_api_has_rows_totals_a_file_and_a_map(counted):
    answer = counted.get("counts", camera="door", line="gate", by="day", since="2026-04-30", until="2026-05-02")
    assert [(row["start_local"], row["left"]) for row in answer["rows"]] == [("2026-04-30", None), ("2026-05-01", 30)]
    assert [(row["right"], row["watched_seconds"]) for row in answer["totals"]] == [(29, 7200)]
    since = answer["rows"][1]["start_utc"]
    assert [row["visits"] for row in counted.get("counts", camera="yard", by="day", since=since)["totals"]] == [None]
    file = counted.web.get("/api/counts.csv", params={"zone": ODD, "by": "day"})
    assert [row["visits"] for row in csv.DictReader(io.StringIO(file.text))] == ["7", "", "", "", "30"]
    cells = counted.get("counts/map", camera="door", since=since)["seconds"]
    assert cells[20][10] == sum(map(sum, cells)) == 1800


@pytest.mark.parametrize("query", ["by=week", "since=soon", "until=1e99", "camera=none", "kind=dog", "zones=a"])
def test_a_mistake_is_refused_in_a_sentence(counted, query):
    response = counted.web.get(f"/api/counts?{query}")
    assert response.status_code == 400 and query.split("=")[0].rstrip("s") in response.json()["error"]


def test_the_page_shows_a_day_a_week_and_what_was_not_watched_in_the_sensors_time(page, counted):
    from playwright.sync_api import expect

    page.goto(counted.url)
    page.get_by_role("link", name="Counts").click()
    expect(page.get_by_role("heading", name="Fri, 1 May 2026")).to_be_visible()
    expect(page.get_by_role("button", name="Line gate")).to_contain_text("30 to the left, 29 to the right")
    bars, reading = page.locator(".bars").first.locator("> span"), page.locator(".reading").first
    for hour, words in ((9, "09:00: to the left 30"), (10, "10:00: to the left 0"), (11, "11:00: not watched")):
        bars.nth(hour).click()
        expect(reading).to_contain_text(words)
    page.keyboard.press("ArrowLeft")
    expect(reading).to_contain_text("10:00")

    page.get_by_role("button", name=f"Zone {ODD}").click()
    page.get_by_label("Length").select_option("7")
    page.reload()
    expect(page.get_by_role("heading", name=f"Zone {ODD}: people")).to_be_visible()
    expect(page.locator("#count-map .tag")).to_have_text(ODD)
    page.locator(".slots span").nth(9).click()
    expect(page.get_by_text("Monday, 09:00: 7 visits on average")).to_be_visible()
    assert (
        page.locator("#count-map canvas").evaluate("c => c.getContext('2d').getImageData(10, 20, 1, 1).data[3]") > 200
    )
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV by day").click()
    assert len(Path(download.value.path()).read_text().splitlines()) == 1 + 3 * 7

    bars.nth(2).click()
    page.get_by_role("link", name="Show its hours").click()
    expect(page.get_by_role("heading", name="Mon, 27 Apr 2026")).to_be_visible()
    page.get_by_role("button", name="Earlier").click()
    expect(page.get_by_text("This camera was not watched at that time")).to_be_visible()
    page.get_by_role("button", name="Later").click()
    expect(page.get_by_role("button", name="Whole picture")).to_contain_text("7 visits of 1 min 0 s")
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
