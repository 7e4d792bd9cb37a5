"""What the console says before it stores a wrong mark, with the real models on real falls."""

import pytest

from tests.support.command import json_output, of_type
from tests.web.stage import Stage
from tests.web.test_browser_rules import press

expect = pytest.importorskip("playwright.sync_api").expect

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.slow]


def test_the_alerts_that_a_mark_would_have_withheld_are_shown_before_it_is_stored(page, data, tmp_path):
    (config := tmp_path / "sensor.toml").write_text('actions = ["falling down"]\nrules.r.actions = ["falling down"]')
    falls = [data / "falls" / f"fall-{number}.mp4" for number in ("04", "13", "04")]
    events = json_output("analyze", *falls, "--camera", "room", "--config", config, "--data-dir", tmp_path / "data")
    twin, other, marked = (event["alert"] for event in of_type(events, "alert"))
    with Stage(tmp_path) as stage:
        preview = stage.web.post("/api/marks/preview", json={"id": marked, "phrase": "falling down"}).json()
        assert ([each["alert"] for each in preview["alerts"]], preview["compared"]) == ([twin], 2)

        page.goto(f"{stage.url}/#alert={marked}")
        question, review = page.get_by_role("dialog", name="as wrong?"), page.locator("#alert-review")
        expect(review.get_by_role("button", pressed=True)).to_have_text("Seen")
        page.keyboard.press("w")
        expect(question).to_contain_text("It would have withheld 1 of 2 past alerts.")
        expect(question.locator("img")).to_have_attribute("src", f"/api/alerts/{twin}/picture")
        for key in ("r", "Escape"):  # the first must not reach the player beneath
            page.keyboard.press(key)
        expect(review).to_contain_text("Not marked.")
        assert stage.get("marks")["marks"] == []
        press(review, "Wrong")
        press(question, "Mark as wrong")
        expect(review).to_contain_text("Taught:")

        page.goto(f"{stage.url}/#alert={other}")
        expect(review).not_to_contain_text("Taught:")
        press(review, "Wrong")
        expect(review).to_contain_text("It would have withheld none of 2 past alerts.")
        assert [(each["id"], each["right"]) for each in stage.get("marks")["marks"]] == [
            (other, False),
            (marked, False),
        ]
