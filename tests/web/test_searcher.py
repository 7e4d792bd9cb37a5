import os

import psutil
import pytest

from sensor.web import helper_process
from tests.support.programs import wait_for


def helpers():
    return [child for child in psutil.Process().children() if child.is_running() and is_helper(child)]


def is_helper(process):
    try:
        return process.cmdline()[-1:] == ["search"]
    except psutil.NoSuchProcess:
        return False


@pytest.mark.usefixtures("store")
def test_the_helper_comes_back_after_a_crash_and_ends_when_idle(stage, monkeypatch):
    answer = stage.get("search", q="walking")
    assert answer["results"] == [] and 0 < answer["threshold"] < 1
    (helper,) = helpers()
    helper.kill()
    os.waitid(os.P_PID, helper.pid, os.WEXITED | os.WNOWAIT)  # it is for the searcher to notice
    monkeypatch.setattr(helper_process, "IDLE_SECONDS", 0.1)
    assert stage.get("search", q="walking") == answer
    wait_for(lambda: not helpers(), 10, "the helper's end")
