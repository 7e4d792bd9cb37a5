"""What Apprise would send to services that cannot be run here. No request leaves the process."""

import io
import json
import socket
from urllib.parse import parse_qs

import pytest
import requests

from sensor.config.notify import NotifySettings
from sensor.outputs import apprise_probe, apprise_sender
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
    title, text = (sent["attachments"][0][key] for key in ("title", "text"))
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
    assert not apprise_sender.diagnosis("Failed to send: cannot parse 'No route', error=400.").is_outage
