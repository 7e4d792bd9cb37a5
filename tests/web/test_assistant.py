"""The assistant's answers in the API and the console, and questions about the past."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.assistant import AssistantServer
from tests.support.programs import wait_for
from tests.web.stage import SETTINGS, new_id
from tests.web.test_editing import restart

MARKUP = "<img src=x onerror=alert(1)> waves"


@pytest.fixture
def server(stage):
    with AssistantServer() as server:
        restart(stage, f"{server.toml()}rules.r.ask = 'Is it?'\n{SETTINGS}")
        yield server


def pictured_alert(stage, **fields):
    alert = stage.alert(time.time(), **fields)
    stage.store_snapshot({"actor": alert["alert"]})
    return alert


def ask(stage, id, question="Who?"):
    response = stage.web.post("/api/ask", json={"id": id, "question": question})
    return response.status_code, response.json().get("answer") or response.json()["error"]


def test_a_denied_alert_stays_listed_and_exported(stage):
    denied, sent = stage.alert(time.time(), answer="no", description="@SUM(A1)"), stage.alert(time.time())
    assert [each.get("answer") for each in stage.get("alerts")["alerts"]] == [None, "no"]
    for wanted, alert in ((True, sent), (False, denied)):
        assert [each["alert"] for each in stage.get("alerts", sent=wanted)["alerts"]] == [alert["alert"]]
    assert '"no","\'@SUM(A1)"' in stage.web.get("/api/events.csv?type=alert").text


def test_without_an_assistant_nothing_can_be_asked(stage):
    assert stage.get("assistant")["model"] is None
    assert ask(stage, pictured_alert(stage)["alert"])[1].startswith("there is no assistant")


def test_a_question_is_answered_or_refused_with_its_cause(stage, server):
    alert, bare = pictured_alert(stage)["alert"], stage.alert(time.time())["alert"]
    assert stage.get("assistant") == {"model": "seer", "timeout_seconds": 15}
    for id, question, words in [
        (bare, "Who?", "no picture"),
        ("f" * 16, "Who?", "no stored"),
        ("../x", "Who?", "an id is"),
        (alert, " ", "1 to 500"),
        (alert, "?" * 501, "1 to 500"),
    ]:
        status, error = ask(stage, id, question)
        assert status == 400 and words in error
    server.reply = lambda _: [b"HTTP/1.0 401 No\r\n\r\n"]
    assert ask(stage, alert) == (503, "the assistant gave no answer: the server answered 401; check api_key")

    server.reply = lambda _: server.closing.wait() and "A man."
    with ThreadPoolExecutor() as pool:
        first = pool.submit(ask, stage, alert)
        wait_for(lambda: len(server.requests) == 2)
        second = ask(stage, alert)
        server.closing.set()
    assert (first.result(), second[0]) == ((200, "A man."), 429)


def test_a_proposal_can_be_asked_about_while_it_is_under_way(stage, server):
    stage.store_snapshot(started := stage.publish("started", id=new_id(), episode=new_id()))
    assert ask(stage, started["id"]) == (200, "Yes.")


def test_the_player_shows_the_answer_as_text_and_takes_questions(page, stage, server):
    from playwright.sync_api import expect

    server.reply = lambda _: MARKUP
    alert = pictured_alert(stage, answer="no", description=MARKUP)
    page.goto(f"{stage.url}/#watch")
    card = page.locator("#feed .card").first
    expect(card).to_contain_text(f"“{MARKUP}”")
    expect(card).to_contain_text("Assistant: no")
    expect(page.locator("#standing")).to_be_hidden()
    card.click()
    expect(page.locator("#alert-opinion")).to_contain_text(f"so nobody was told. The assistant says: “{MARKUP}”")
    page.get_by_label("Ask the assistant about this alert").press_sequentially("Is it a wrap?\n")
    expect(page.locator("#player-ask .outcome")).to_have_text(f"The assistant says: “{MARKUP}”")
    reviewed = stage.get(f"alerts/{alert['alert']}")  # W, R and P are the player's keys too
    assert (server.requests[0].text, reviewed["verdict"], reviewed["pinned"]) == ("Is it a wrap?", None, False)
