"""The console behind a proxy that serves it under a path."""

import re

import pytest

from sensor.web.server import STATIC
from tests.support.video import read_pictures
from tests.web.proxy import PREFIX, proxy
from tests.web.test_browser import titles
from tests.web.test_browser_review import last_night

expect = pytest.importorskip("playwright.sync_api").expect


def expect_picture(image):
    expect(image).to_be_visible()
    expect(image).not_to_have_js_property("naturalWidth", 0)


def test_everything_works_under_a_path_and_in_a_frame_and_nothing_leaves_the_path(page, exposed):
    newest, *_ = last_night(exposed)
    with proxy(exposed) as front:
        page.goto(f"{front.url}{PREFIX}#alert={newest['alert']}")
        page.get_by_label("Token").fill(exposed.token)
        page.keyboard.press("Enter")
        expect(page.locator("#player-title")).to_have_text("Someone 2")
        expect(page.locator("video")).to_have_js_property("videoWidth", 160)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download clip").click()
        assert len(read_pictures(download.value.path())) == 100
        assert front.outside == []

        page.goto(front.url)
        console = page.frame_locator("iframe")
        expect_picture(console.locator("#feed .card img").first)
        expect_picture(console.get_by_role("article", name="door").locator("img"))
        console.get_by_role("button", name="Episodes").click()
        expect(console.get_by_text("Nothing has happened yet")).to_be_visible()
        exposed.store_snapshot(actor := exposed.appear())
        exposed.store_snapshot(exposed.proposal("/api/waving", actions=[("/api/waving", actor)]))
        expect(titles(console)).to_have_text(["/api/waving"])
        for image in (".frame img", ".face img"):
            expect_picture(console.locator(f"#feed {image}"))
        with page.expect_download() as download:
            console.get_by_role("link", name="Export CSV").click()
        assert "/api/waving" in download.value.path().read_text()
        for name in ("Counts", "Rules", "Phrases", "Zones", "Cameras"):
            console.get_by_role("link", name=name, exact=True).click()
            expect(console.locator("main > .page:visible h2").first).to_be_visible()
        console.get_by_role("button", name="Sign out").click()
        expect(console.get_by_label("Token")).to_be_visible()
    assert page.context.cookies() == []
    (dashboard,) = front.outside
    assert "cookie" not in dashboard.lower()  # the site's other programs never see the session


def test_no_file_of_the_console_names_an_address_from_the_root():
    from_the_root = re.compile(r"""(?:["'`]|url\()/(?:api|static|session|pictures|openapi)\b""")
    files = [file for file in STATIC.rglob("*") if file.suffix in (".html", ".css", ".js")]
    assert files and [file.name for file in files if from_the_root.search(file.read_text())] == []


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookies_need_tls_if_the_browser_used_it(exposed, scheme):
    headers = {"Host": "home.example", "Origin": f"{scheme}://home.example"}
    cookies = exposed.web.post("/", data={"token": exposed.token}, headers=headers).headers.get_list("set-cookie")
    assert ["Secure" in cookie for cookie in cookies] == [scheme == "https"] * 2
