"""The rule editor's menus for each thing that a rule can be about, and what the form keeps and says."""

import time

import pytest

from sensor.config.rules import RuleSettings
from tests.support.programs import free_port
from tests.web.stage import SETTINGS
from tests.web.test_browser import MARKUP
from tests.web.test_browser_rules import field, press
from tests.web.test_editing import restart
from tests.web.test_rules import PLACES, STATES, save

expect = pytest.importorskip("playwright.sync_api").expect

PHONE_SCREEN = {"width": 375, "height": 700}
ASSISTANT = '[assistant]\nurl = "http://127.0.0.1:9/v1"\nmodel = "m"\n'


def saved(page, stage, name):
    press(page, "Save rule")
    expect(page.locator("#rule-editor")).to_be_hidden()
    return stage.settings.rules[name].model_dump(exclude_defaults=True, mode="json")


def is_above_the_bar(page, selector):
    box, bar = (page.locator(each).bounding_box() for each in (selector, "nav"))
    return 0 <= box["y"] < box["y"] + box["height"] <= bar["y"]


@pytest.mark.slow
def test_each_subject_saves_the_fields_that_it_shows_and_opens_as_it_was_saved(page, stage):
    restart(stage, PLACES + STATES)
    who, where, state = {"kinds": ["person"]}, {"zones": ["porch"]}, {"state": "door:open"}
    wait = {"for_seconds": 9}
    wanted = {
        "actors": who | where | state | wait | {"at_least": 3},
        "at_most": who | where | state | wait | {"at_most": 0},
        "motionless": who | where | state | wait | {"motionless": True},
        "object": where | state | {"object": "taken"},
        "state": state | wait,
        "tampered": wait | {"tampered": True},
    }
    for about, rule in wanted.items():
        save(stage, about, **wanted["actors"])
        page.goto(f"{stage.url}/#rules?edit={about}")
        expect(field(page, "Name")).to_have_value(about)
        field(page, "About").select_option(about)
        if about == "object":
            field(page, "Something is").select_option("Taken away")
        expect(field(page, "Who")).to_be_visible(visible="kinds" in rule)
        expect(field(page, "For at least")).to_be_visible(visible="for_seconds" in rule)
        expect(field(page, "Ask the assistant")).to_be_hidden()
        assert saved(page, stage, about) == rule
        page.get_by_role("listitem", name=about, exact=True).get_by_role("link", name="Change").click()
        expect(field(page, "About")).to_have_value(about)
        assert saved(page, stage, about) == rule


def test_a_question_needs_an_assistant_and_is_not_dropped_unseen_without_one(page, stage):
    restart(stage, SETTINGS + ASSISTANT)
    page.goto(f"{stage.url}/#rules?new")
    field(page, "Ask the assistant").fill(MARKUP)
    press(page, "Parcel left")
    expect(page.locator("#rule-sentence")).to_contain_text(f"the assistant is asked “{MARKUP}”")
    assert saved(page, stage, "Parcel left") == {"object": "left", "ask": MARKUP}
    stage.config.write_text(SETTINGS)
    stage.reload().result()
    expect(page.locator(".rule .state")).to_have_text("Set aside")
    page.get_by_role("link", name="Change").click()
    expect(page.locator("#rule-verdict")).to_contain_text("“Ask the assistant”: the settings file names no assistant")
    field(page, "Ask the assistant").fill("")
    assert saved(page, stage, "Parcel left") == {"object": "left"}


def test_the_preview_shows_and_plays_the_activity_with_which_each_alert_began(page, stage):
    began = time.time() - 9000
    stage.publish("status", at_utc=began)
    for at, value in ((100, "covered"), (200, "clear"), (1000, "turned"), (1100, "clear")):
        stage.publish("state", at=at, start=at, start_utc=began + at, at_utc=began + at, name="view", value=value)
    for camera, at in (("door", 104), ("door", 150), ("door", 900), ("yard", 1004)):
        stage.store_snapshot(stage.proposal(f"at {at}", camera, at_utc=began + at))
    page.goto(f"{stage.url}/#rules?new")
    press(page, "Camera gone dark")
    cards = page.locator("#rule-preview .card")
    expect(cards.locator("strong")).to_have_text(["The camera door is turned away", "The camera door is covered"])
    expect(cards.first).to_be_disabled()
    cards.last.scroll_into_view_if_needed()
    expect(cards.locator("img")).to_have_js_property("naturalWidth", 640)
    cards.last.click()
    expect(page.locator("#player-title")).to_have_text("at 104")


def test_the_form_has_a_field_for_every_key(page, stage):
    page.goto(f"{stage.url}/#rules?new")
    expect(page.locator("#rule-sentence")).to_contain_text("A person")
    shown = page.locator("#rule-form [data-key]").evaluate_all("parts => parts.map((part) => part.dataset.key)")
    subjects = page.locator("#rule-about option").evaluate_all("options => options.map((option) => option.value)")
    assert {*shown, *subjects, "direction", "days"} >= RuleSettings.model_fields.keys()


def test_a_starting_point_keeps_what_the_user_chose_but_not_the_last_ones_hours(page, stage):
    restart(stage, PLACES)
    page.goto(f"{stage.url}/#rules?new")
    press(page, "Person at night")
    press(page, "Parcel left")
    expect(field(page, "From")).to_have_value("")
    field(page, "From").fill("09:00")
    field(page, "Until").fill("17:00")
    field(page, "Sat").check()
    field(page, "In zone").select_option("porch")
    for title in ("Nobody has moved", "Till unattended"):
        press(page, title)
    chosen = {"hours": "09:00-17:00", "days": ["sat"], "zones": ["porch"]}
    assert saved(page, stage, "Till unattended") == chosen | {"kinds": ["person"], "at_most": 0, "for_seconds": 300}


def test_commas_part_phrases_unless_a_known_one_has_them(page, stage):
    restart(stage, SETTINGS.replace('"walking"', '"Café, at night"'))
    save(stage, "r")
    page.goto(f"{stage.url}/#rules?edit=r")
    for text in ("running, fighting,, Running", "Café, at night"):
        field(page, "Doing").fill(text)
        page.keyboard.press("Enter")
    assert saved(page, stage, "r") == {"actions": ["running", "fighting", "Café, at night"]}


def test_a_rule_is_renamed_and_stays_disarmed(page, stage):
    save(stage, "old", kinds=["dog"])
    save(stage, "taken")
    stage.arming.disarm("old")
    page.goto(f"{stage.url}/#rules?edit=old")
    field(page, "Name").fill("taken")
    press(page, "Save rule")
    expect(page.locator("#rule-outcome")).to_contain_text("named 'taken' already")
    field(page, "Name").fill("new")
    assert saved(page, stage, "new") == {"kinds": ["dog"]}
    expect(page.get_by_role("listitem", name="new").locator(".state")).to_have_text("Disarmed")
    expect(page.get_by_role("listitem", name="old")).to_have_count(0)


@pytest.mark.slow
def test_refusals_are_in_the_words_of_the_form_and_in_view_on_a_phone(page, stage):
    page.set_viewport_size(PHONE_SCREEN)
    page.goto(f"{stage.url}/#rules?new")
    for typed, words in [
        ({"For at least": "604801"}, "“For at least”: the longest wait is a week."),
        ({"Doing": "?!"}, "“Doing”: '?!' is not a phrase; write it in words."),
        ({"Doing": "digging", "Clearly not": "digging"}, "'digging' is under both “Doing” and “Clearly not”;"),
        ({"Doing": "no hat"}, "put the phrase without its negation under “Clearly not”."),
        ({"Doing": "digging | 0.4"}, "threshold on the Phrases page."),
        ({"From": "09:00", "Until": "09:00"}, "“Only between”: the span ends when it begins; for the whole day, press"),
    ]:
        press(page, "Someone stays")
        for label, text in typed.items():
            field(page, label).fill(text)
        page.locator("#rule-save").evaluate("button => button.scrollIntoView({ block: 'end' })")
        press(page, "Save rule")
        expect(page.locator("#rule-outcome")).to_contain_text(words)
        expect(page.locator("#rule-verdict")).to_contain_text(words)
        assert is_above_the_bar(page, "#rule-outcome")
    press(page, "All day")
    field(page, "With no person near it").check()
    expect(page.locator("#rule-verdict")).to_contain_text("“Who”: choose what is left behind")
    press(page, "Door left open")
    expect(page.locator("#rule-verdict")).to_have_text("“State”: choose one, or first teach one on the Zones page.")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE_SCREEN["width"]


def test_the_answer_to_trying_a_camera_is_in_view_on_a_phone(page, stage):
    page.set_viewport_size(PHONE_SCREEN)
    page.goto(f"{stage.url}/#setup")
    page.get_by_label("Address", exact=True).fill(f"rtsp://127.0.0.1:{free_port()}/")
    page.locator("#camera-try").evaluate("button => button.scrollIntoView({ block: 'end' })")
    press(page, "Try it")
    expect(page.locator("#camera-outcome.failed")).to_be_visible()
    assert is_above_the_bar(page, "#camera-outcome")


def test_a_covered_camera_shows_on_its_tile_and_its_rule_cannot_tell(page, stage):
    save(stage, "till", at_most=0)
    page.goto(stage.url)
    tile = page.get_by_role("article", name="door")
    for value, words in [("covered", "Covered or dark"), ("turned", "Turned away"), ("clear", "Online")]:
        stage.cameras["door"].view = value
        expect(tile.locator(".state")).to_have_text(words)
        expect(tile.get_by_text("Quiet")).to_be_visible(visible=value == "clear")
        expect(page.get_by_role("article", name="yard").locator(".state")).to_have_text("Online")
    stage.cannot_tell["till"] = MARKUP
    page.get_by_role("link", name="Rules", exact=True).click()
    item = page.get_by_role("listitem", name="till")
    expect(item.locator(".state")).to_have_text("Cannot tell")
    expect(item).to_contain_text(f"because {MARKUP}")
    stage.cannot_tell.clear()
    expect(item.locator(".state")).to_have_text("Armed")
    expect(item).not_to_contain_text("because")
