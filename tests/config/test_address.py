from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.config.address import Address
from sensor.errors import InputError


@given(st.text("ab4@#/:%?&= é", min_size=1), st.booleans(), st.sampled_from(["10.0.0.2:554/a/b?c=1", "cam", "[::1]/x"]))
def test_any_password_raw_or_encoded_is_sent_whole_and_never_shown(password, encoded, place):
    address = Address.parse(f"rtsp://admin:{quote(password, safe='') if encoded else password}@{place}")
    assert address.shown == f"rtsp://{place}"
    assert password in [unquote(urlsplit(url).password) for url in address.urls()]
    assert "admin" not in repr(address)


def test_a_separate_password_is_taken_literally():
    assert Address.parse("rtsp://cam/x", "me@home", "%41").urls() == ["rtsp://me%40home:%2541@cam/x"]


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://cam/user=admin&password=hunter2&channel=1",
        *(f"http://cam/video.cgi?user=admin&{name}=hunter2&channel=1" for name in ("pwd", "pw", "p", "PassCode")),
    ],
)
def test_logins_in_the_path_or_query_are_hidden(url):
    address = Address.parse(url)
    assert "hunter2" not in address.shown + address.default_name
    assert address.urls() == [url] and address.shown.endswith("&channel=1")


@pytest.mark.parametrize(
    "text",
    [
        "rtsp:/admin:hunter2@cam/x",
        "rtsp://admin:hunter2@",
        "rstp://admin:hunter2@cam",
        "admin:hunter2@cam/x",
        "192.0.2.10:554/live",
        "rtsp:/cam/x",
        "",
    ],
)
def test_a_mistyped_address_is_refused_without_repeating_it(text):
    with pytest.raises(InputError) as refusal:
        Address.parse(text)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "kind", "name"),
    [
        ("0", "device", "video0"),
        ("/dev/video2", "device", "video2"),
        ("clips/Front door #1.mp4", "file", "Front-door-1"),
        ("~draft.mp4", "file", "draft"),
        ("192.0.2.10.mp4", "file", "192.0.2.10"),
        ("RTSP://10.0.0.2/live?x=1", "url", "10.0.0.2-live"),
    ],
)
def test_kinds_and_default_names(text, kind, name):
    address = Address.parse(text)
    assert (address.kind, address.default_name) == (kind, name)
