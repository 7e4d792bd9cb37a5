"""The settings, the protocol, and how replies are read."""

import asyncio
import gzip
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.assistant import chat, questions
from sensor.assistant.chat import NoAnswer
from sensor.config.assistant import AssistantSettings
from sensor.config.loading import load_settings
from sensor.core.errors import InputError
from sensor.rules.references import check_rules
from sensor.storage.snapshots import jpeg_of
from tests.support.assistant import KEY, AssistantServer, completion
from tests.support.programs import free_port

JPEG = jpeg_of(np.full((48, 64, 3), (200, 0, 0), np.uint8))
OK = b"HTTP/1.0 200 OK\r\n\r\n"


def answer(server, **more):
    return asyncio.run(questions.answer(AssistantSettings(**server.settings(**more)), "Who?", [JPEG, JPEG]))


def refusal(server, **more):
    with pytest.raises(NoAnswer) as caught:
        answer(server, **more)
    assert "T0KEN" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_a_question_goes_out_with_its_pictures_its_model_and_the_key(server, ending):
    assert answer(server, url=server.url + ending) == "Yes."
    (request,) = server.requests
    assert (request.path, request.model, request.text) == ("/v1/chat/completions", "seer", "Who?")
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert [each.shape for each in request.pictures] == [(48, 64, 3)] * 2 and request.pictures[0][0, 0, 0] > 190


def test_pictures_follow_neither_a_redirect_nor_a_proxy(server, monkeypatch):
    with AssistantServer() as other:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url.removesuffix("/v1"))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        server.reply = lambda _: [f"HTTP/1.0 307 Moved\r\nLocation: {other.url}/chat/completions\r\n\r\n".encode()]
        assert "redirects are not followed" in refusal(server)
    assert (len(server.requests), other.requests) == (1, [])


@pytest.mark.parametrize(
    ("pieces", "words"),
    [
        ([b"HTTP/1.0 401 T0KEN\r\n\r\nwrong key T0KEN"], "401; check api_key"),
        ([b"HTTP/1.0 500 Oh\r\n\r\nT0KEN"], "500; see its log"),
        ([b"T0KEN\r\n\r\n"], "broke off"),
        ([], "broke off"),
        ([OK, b"<html>T0KEN"], "no chat completion"),
        ([OK, b'{"choices": []}'], "no chat completion"),
        ([OK, b'{"x": ' + b"[" * 200_000], "no chat completion"),
        ([OK, b'{"choices": [{"message": {"content": "\xff"}}]}'], "no chat completion"),
        ([b"HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\n\r\n", gzip.compress(bytes(10**7))], "no chat completion"),
        ([OK, completion(None)], "empty"),
        ([OK, completion("<think>No, wait")], "empty"),
        (itertools.chain([OK], itertools.repeat(b" " * 65536)), "over 256 kB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_reply_is_explained_without_being_quoted(server, pieces, words):
    server.reply = lambda _: pieces
    assert words in refusal(server)


def test_a_server_that_is_down_is_named_without_its_address(server):
    problem = refusal(server, url=f"http://127.0.0.1:{free_port()}/T0KEN")
    assert problem.endswith("cannot connect (Connection refused); check the server, and the url")


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX-Slow: ", OK])
def test_a_server_that_drips_bytes_is_cut_off(server, start):
    def drip(_):
        yield start
        while not server.closing.wait(0.05):
            yield b" "

    server.reply = drip
    assert "no answer in 1 s" in refusal(server, timeout_seconds=1)


def test_its_words_are_one_short_printable_line_without_the_key(server):
    server.reply = lambda _: "<think>hm</think>\x1b[2J\u202eA\r\nman sk-T0KEN\x00-T0KEN " + "on and " * 9000
    text = answer(server)
    assert text.startswith("[2JA man *** on and") and len(text) == 1000 and text.endswith("…")
    server.reply = lambda _: [OK, completion([{"type": "text", "text": "A man waves. He wears a hat."}])]
    assert asyncio.run(questions.description(AssistantSettings(**server.settings()), [JPEG])) == "A man waves."


@given(st.text())
def test_any_words_become_printable(text):
    assert chat._plain(text).isprintable()


VERDICTS = {
    "yes": ["Yes", "yes.", "**Yes**, a hammer", "Answer: YES", "Yes he is, and no mistake"],
    "no": ["No", "no.", "**No**", "No, he carries a bag.", 'The answer is "no".', "No - empty hands"],
    None: [
        *("No one can tell", "No idea", "No image was provided.", "Not sure", "Nobody", "No-one is there", "Yesterday"),
        *("Yes or no", "yes/no", "No. Well, yes.", "No, I can’t tell.", "No, it is hard to say", "I see no tool", "?"),  # noqa: RUF001
    ],
}


@pytest.mark.parametrize(("reply", "verdict"), [(reply, key) for key, replies in VERDICTS.items() for reply in replies])
def test_only_a_clear_no_counts_as_one(reply, verdict):
    assert questions.verdict_in(reply) == verdict


def test_a_rule_that_asks_needs_an_assistant():
    with pytest.raises(InputError, match=r"rule r: there is no assistant to ask; add a section \[assistant\]"):
        check_rules(load_settings(flags={"rules": {"r": {"ask": "Is it?"}}}, environment={}))


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"url": "http://me:T0KEN@127.0.0.1/v1"}, "set api_key"),
        ({"url": "127.0.0.1:11434/T0KEN"}, "write an address such as"),
        ({"api_key": "T0KEN\r\nHost: x"}, "ASCII characters without spaces"),
        ({"model": " "}, "assistant.model"),
        ({"timeout_seconds": 0}, "assistant.timeout_seconds"),
    ],
)
def test_wrong_settings_are_refused_without_their_secrets(wrong, words):
    with pytest.raises(InputError, match=words) as caught:
        load_settings(flags={"assistant": {"url": "http://127.0.0.1/v1", "model": "m"} | wrong}, environment={})
    assert "T0KEN" not in str(caught.value)


def test_the_key_can_come_from_a_file_and_is_never_printed(tmp_path):
    (tmp_path / "key").write_text(f"{KEY}\n")
    (tmp_path / "s.toml").write_text("[assistant]\nurl = 'http://127.0.0.1/v1'\nmodel = 'm'\napi_key_file = 'key'")
    settings = load_settings(tmp_path / "s.toml", environment={})
    assert settings.assistant.api_key.get_secret_value() == KEY
    assert "T0KEN" not in repr(settings) + settings.model_dump_json()
