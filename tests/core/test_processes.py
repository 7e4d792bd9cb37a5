"""The guarantees of a child process, shown through the console's helper, which calls any function in one."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from sensor.core.errors import InputError, SensorError
from sensor.web.helper_process import MAX_WAITING, HelperProcess
from tests.support.daemon import is_gone
from tests.support.programs import wait_for

BUSY_PARENT = """
import os, time
from sensor.web.helper_process import HelperProcess
helper = HelperProcess("job", "text", 60)
print(helper.call(os.getpid), flush=True)
helper.call(time.sleep, 100)
"""
INTERRUPTED_PARENT = """
import sys, threading, time
from sensor.core.processes import ChildProcess

def start(thread, start=threading.Thread.start):
    start(thread)
    raise KeyboardInterrupt

threading.Thread.start = start
try:
    ChildProcess("sensor.analysis.worker_process", "analysis", "text", print)
except KeyboardInterrupt:
    time.sleep(2)  # in which a child that lacks its socket would complain
    sys.exit(130)
"""


@pytest.fixture
def helper():
    with closing(HelperProcess("job", "text", 60)) as helper:
        yield helper


def test_a_child_outlives_the_thread_that_asked_for_it(helper):
    with ThreadPoolExecutor(1) as thread:  # as the server's threads come and go
        pid = thread.submit(helper.call, os.getpid).result()
    helper.call(time.sleep, 0.2)
    assert helper.call(os.getpid) == pid != os.getpid()


def test_stop_signals_are_left_to_the_parent(helper):
    pid = helper.call(os.getpid)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        os.kill(pid, number)
    assert helper.call(os.getpid) == pid
    assert not signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_a_frozen_child_ends_with_its_parent():
    with subprocess.Popen([sys.executable, "-c", BUSY_PARENT], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        child.suspend()
        parent.kill()
    wait_for(lambda: is_gone(child), 10, "the child's end")


def test_ctrl_c_while_the_first_child_starts_ends_the_parent_quietly():
    parent = subprocess.run([sys.executable, "-c", INTERRUPTED_PARENT], capture_output=True, text=True, timeout=30)
    assert (parent.returncode, parent.stderr) == (130, "")


def test_an_error_for_the_user_keeps_its_type_and_the_process(helper):
    pid = helper.call(os.getpid)
    with pytest.raises(InputError, match="bad"):
        helper.call(exec, "from sensor.core.errors import InputError; raise InputError('bad')")
    assert helper.call(os.getpid) == pid


@pytest.mark.parametrize("call", [(os._exit, 3), (int, "a bug"), (time.sleep, 100)], ids=["exit", "bug", "hang"])
def test_a_call_that_does_not_finish_fails_and_leaves_nothing_behind(helper, call):
    descriptors, child = psutil.Process().num_fds(), psutil.Process(helper.call(os.getpid))
    helper._max_seconds = 0.5
    with pytest.raises(SensorError, match="the job did not finish"):
        helper.call(*call)
    assert not child.is_running() and psutil.Process().num_fds() <= descriptors
    helper._max_seconds = 60
    assert helper.call(abs, -2) == 2


def test_only_a_few_calls_may_wait(helper, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    with ThreadPoolExecutor(MAX_WAITING + 1) as threads:
        calls = [threads.submit(helper.call, os.open, gate, os.O_RDONLY) for _ in range(MAX_WAITING + 1)]
        wait_for(lambda: any(call.done() for call in calls), 30, "the refusal")
        with gate.open("w"):
            errors = [str(error) for call in calls if (error := call.exception())]
    assert errors == ["too many wait for a job; try again in a moment"]
