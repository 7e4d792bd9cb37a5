"""What Apprise would send to services that cannot be run here. No request leaves the process."""

import io
import json
import socket
from urllib.parse import parse_qs

import pytest
import requests

from sensor.config.notify import NotifySettings
from sensor.outputs import apprise_failures, apprise_probe, apprise_sender
from tests.outputs.alerts import JPEG

TYPED = "<!channel> @everyone <@1234> *bold* [a](b) <b>&"
LINK = "https://box.example/my_cams/#alert=0123456789abcdef"


@pytest.fixture
def send(monkeypatch):
    sent = []

    def intercept(_, request, **__):
        sent.append(request)
        answer = requests.Response()
        answer.status_code, answer.raw = 200, io.BytesIO(b"ok" if "slack" in request.url else b'{"ok": true}')
        return answer

    def send(url, jpeg=None):
        content = apprise_sender.MessageContent(TYPED, [TYPED, "Camera door"], LINK, jpeg)
        assert apprise_sender.AppriseSender(NotifySettings(url=url)).send(content) is None
        (request,) = sent
        return request.body

    monkeypatch.setattr(requests.Session, "send", intercept)
    return send


def test_telegram_gets_text_in_its_html(send):
    sent = json.loads(send("tgram://123456789:abcdefghijklmnop/42"))
    first, *rest = sent["text"].splitlines()
    assert sent["parse_mode"] == "HTML" and rest == ["Camera door", LINK]
    assert first == "&lt;!channel&gt; @\u200beveryone &lt;@\u200b1234&gt; *bold* [a](b) &lt;b&gt;&amp;"


def test_telegram_gets_picture_and_text_as_one_message(send):
    body = send("tgram://123456789:abcdefghijklmnop/42", JPEG)
    assert JPEG in body and LINK.encode() in body


def test_slack_calls_nobody_and_gets_the_text_where_it_takes_no_picture(send):
    sent = json.loads(send("slack://A/B/C", JPEG))
    title, text = sent["text"], sent["attachments"][0]["text"]
    assert not sent["mrkdwn"] and "<" not in title + text and "@e" not in title + text and text.endswith(LINK)


@pytest.mark.parametrize(
    "url", ["discord://1234/abcd", "mmosts://chat.example/abcd", "rockets://abcd/efgh@chat.example"]
)
def test_chats_with_markdown_format_nothing_and_call_nobody(send, url):
    sent = json.loads(send(url))
    text = sent.get("content") or sent["text"]
    assert (
        text == f"\\<!channel\\> @\u200beveryone \\<@\u200b1234\\> \\*bold\\* \\[a\\](b) \\<b\\>&\nCamera door\n{LINK}"
    )


@pytest.mark.parametrize("url", ["slack://A/B/C", "slack://A/B/C?blocks=yes"])
def test_slack_gets_a_preview_for_the_phones_notification(send, url):
    sent = json.loads(send(url))
    assert sent["text"] == "&lt;!channel&gt; @\u200beveryone &lt;@\u200b1234&gt; *bold* [a](b) &lt;b&gt;&amp;"
    assert sent["mrkdwn"] is False


def answering(monkeypatch, answer_to):
    """`answer_to` takes a request's address, and gives the status and the body. Returns the list of requests."""
    sent = []

    def intercept(_, request, **__):
        sent.append(request)
        answer = requests.Response()
        answer.status_code, body = answer_to(request.url)
        answer.raw = io.BytesIO((body if isinstance(body, str) else json.dumps(body, separators=",:")).encode())
        return answer

    monkeypatch.setattr(requests.Session, "send", intercept)
    return sent


SLACK, TELEGRAM = "slack://xoxb-T0KEN/#alerts", "tgram://123456789:T0KEN/42"


@pytest.mark.parametrize("jpeg", [None, JPEG], ids=["text", "picture"])
@pytest.mark.parametrize(
    ("url", "status", "body", "cause", "is_outage"),
    [
        (SLACK, 200, {"ok": False, "error": "invalid_auth"}, "refused the token", True),
        (SLACK, 200, {"ok": False, "error": "channel_not_found"}, "no such chat or channel", True),
        (SLACK, 200, {"ok": False, "error": "not_in_channel"}, "invite it", True),
        (SLACK, 200, {"ok": False, "error": "msg_too_long"}, "the code msg_too_long", False),
        (SLACK, 200, {"ok": False, "error": "T0KEN is odd"}, "did not take the message", False),
        ("slack://A/B/T0KEN", 404, "no_service", "no longer has that webhook", True),
        (TELEGRAM, 400, {"ok": False, "description": "Bad Request: chat not found"}, "no such chat", True),
        (TELEGRAM, 403, {"description": "Forbidden: bot can't initiate conversation with a user"}, "Start", True),
        (TELEGRAM, 401, {"ok": False, "description": "Unauthorized"}, "refused the token", True),
        (TELEGRAM, 400, {"description": 'Bad Request: cannot parse "error":"invalid_auth"'}, "answered 400", False),
        ("pover://user@T0KEN", 400, {"errors": ["application token is invalid"]}, "refused the token", True),
        ("pover://user@T0KEN", 400, {"errors": ["user identifier is invalid"]}, "no such user key", True),
        ("discord://1234/T0KEN", 404, {"message": "Unknown Webhook", "code": 10015}, "make a new one", True),
        ("ntfys://ntfy.example/T0KEN", 403, {"code": 40301, "error": "forbidden"}, "may not write", True),
    ],
)
def test_the_cause_in_an_answers_body_is_named(monkeypatch, url, status, body, cause, is_outage, jpeg):
    """With an outage, messages wait for the correction, and none is set aside or stripped of its picture."""
    answering(monkeypatch, lambda _: (status, body))
    content = apprise_sender.MessageContent("Title", ["Text"], None, jpeg)
    failure = apprise_sender.AppriseSender(NotifySettings(url=url)).send(content)
    assert cause in failure.problem and "T0KEN" not in failure.problem and failure.is_outage == is_outage


@pytest.mark.parametrize("error", ["missing_scope", "not_in_channel"])
def test_a_slack_bot_that_may_not_upload_holds_nothing_up_and_sends_the_text_once(monkeypatch, error):
    taken, refused = {"ok": True, "channel": "C1"}, {"ok": False, "error": error}
    sent = answering(monkeypatch, lambda url: (200, taken if "postMessage" in url else refused))
    sender, content = apprise_sender.AppriseSender(NotifySettings(url=SLACK)), apprise_sender.MessageContent("A", ["B"])
    assert not sender.send(content._replace(jpeg=JPEG)).is_outage and sender.send(content) is None
    assert [json.loads(each.body)["text"] for each in sent if "postMessage" in each.url] == ["A"]


def test_pushover_gets_plain_text(send):
    sent = parse_qs(send("pover://user@token"))
    assert sent["message"] == [f"{TYPED}\nCamera door\n{LINK}"] and "html" not in sent


@pytest.mark.parametrize(
    ("url", "server"),
    [
        ("pover://user@token", ("api.pushover.net", 443)),
        ("tgram://123456789:abcdefghijklmnop/42", ("api.telegram.org", 443)),
        ("slack://A/B/C", ("hooks.slack.com", 443)),
        ("ntfys://ntfy.example/door", ("ntfy.example", 443)),
    ],
)
def test_doctor_never_takes_a_token_for_a_host(monkeypatch, url, server):
    tried = []
    monkeypatch.setattr(apprise_probe, "getproxies", dict)
    monkeypatch.setattr(socket, "create_connection", lambda address, _: tried.append(address) or io.BytesIO())
    apprise_probe.probe(NotifySettings(url=url))
    assert tried == [server]


def test_a_refusal_that_quotes_the_message_is_not_taken_for_an_outage():
    assert not apprise_failures.diagnosis("Failed to send: cannot parse 'No route', error=400.").is_outage
