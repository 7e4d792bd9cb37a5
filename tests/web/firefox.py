"""A stock Firefox, which Playwright cannot drive. Selenium does, through geckodriver."""

import os
import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from tests.support.programs import program, wait_for

PATIENCE = 30  # seconds
# Automation switches off updates and telemetry. These stop the rest, and with no DNS nothing else can leave.
OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "dom.push.connection.enabled": False,
    "browser.region.network.url": "",
}


@contextmanager
def running_firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("--headless")
    options.unhandled_prompt_behavior = "accept"
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    for name, value in (OFFLINE | saving | {"browser.download.alwaysOpenPanel": False}).items():
        options.set_preference(name, value)
    # Given a driver's path, Selenium does not start its Manager, which would download one and send statistics.
    environment = {**os.environ, "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"), env=environment)) as driver:
        driver.set_window_size(1280, 900)
        yield Firefox(driver, downloads)


class Firefox:
    """Each method waits for its element to be shown. A selector is CSS."""

    def __init__(self, driver, downloads):
        self.driver, self._downloads = driver, downloads

    def goto(self, url):
        self.driver.get(url)

    def find(self, selector, text=""):
        script = """return [...document.querySelectorAll(arguments[0])].find(
            (node) => node.checkVisibility() && !node.disabled && node.textContent.includes(arguments[1]))"""
        return wait_for(lambda: self.driver.execute_script(script, selector, text), PATIENCE, f"{selector} {text}")

    def press(self, text):
        self.find("button, a", text).click()

    def type(self, selector, text):
        self.find(selector).send_keys(text.replace("\n", Keys.ENTER))

    def choose(self, selector, value):
        wait_for(lambda: self.find(selector).find_elements(By.CSS_SELECTOR, f"[value='{value}']"), PATIENCE, value)
        Select(self.find(selector)).select_by_value(value)

    def click_at(self, selector, x, y):
        """At these fractions of the element."""
        box = self.driver.execute_script("return arguments[0].getBoundingClientRect()", self.find(selector))
        actions = ActionBuilder(self.driver, duration=0)
        actions.pointer_action.move_to_location(box["x"] + x * box["width"], box["y"] + y * box["height"]).click()
        actions.perform()

    def wait_until(self, selector, condition):
        """`condition` is JavaScript about `node`."""
        script = f"return [...document.querySelectorAll(arguments[0])].some((node) => {condition})"
        wait_for(lambda: self.driver.execute_script(script, selector), PATIENCE, condition)

    def download(self, text):
        """The file that pressing this gives."""
        shutil.rmtree(self._downloads)
        self._downloads.mkdir()
        self.press(text)

        def finished():
            files = list(self._downloads.iterdir())
            return len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size and files[0]

        return wait_for(finished, PATIENCE, "the download")
