"""Runs a module of this package as a child process. The daemon, the console and `analyze` all start theirs here.

The parent makes a `ChildProcess`, and the child's module calls `serve_parent`. They exchange pickled messages over a
private socket, so no setting or secret is ever on a command line. A child never outlives its parent, and the parent
alone handles Ctrl-C and the other signals that ask for a stop.
"""

import ctypes
import logging
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from typing import NamedTuple, NoReturn

from sensor.core import logs
from sensor.core.channel import Channel
from sensor.core.cores import ONE_THREAD_EACH
from sensor.core.errors import SensorError

log = logging.getLogger(__name__)

PR_SET_PDEATHSIG = 1
STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP  # a terminal or a service manager sends them to all


class _Launch(NamedTuple):
    module: str
    arguments: list[str]
    foreground: bool
    result: Future[tuple[subprocess.Popen[bytes], socket.socket]]  # the child, and the parent's end of their socket


@cache
def _launches() -> queue.SimpleQueue[_Launch]:
    """Returns the queue of the one thread that starts every child, as Linux kills a child when that *thread* ends.

    It is no executor's thread, which would hang the exit after a Ctrl-C that comes just as it starts.
    """
    launches = queue.SimpleQueue[_Launch]()
    threading.Thread(target=_launch_each, args=(launches,), name="launcher", daemon=True).start()
    return launches


def _launch_each(launches: queue.SimpleQueue[_Launch]) -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)  # children inherit that, while the main thread gets them
    while True:
        module, arguments, foreground, result = launches.get()
        try:
            ours, theirs = socket.socketpair()
            with ours, theirs:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", module, str(theirs.fileno()), *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    process_group=None if foreground else 0,
                    env=ONE_THREAD_EACH | dict(os.environ),
                )
                result.set_result((process, ours.dup()))
        except Exception as error:
            result.set_exception(error)


class ProcessEnded:
    """This is delivered after a child's last message, however the child ended."""


class ChildProcess:
    """The parent holds one of these for each child, and must `close` it."""

    def __init__(
        self, module: str, name: str, log_format: str, deliver: Callable[[object], None], foreground: bool = False
    ) -> None:
        """Starts `module`, or raises OSError. Another thread passes each of the child's messages to `deliver`.

        `name` ends the command line, where `ps` shows it. Ctrl-Z pauses a `foreground` child along with its parent.
        """
        _launches().put(launch := _Launch(module, [log_format, name], foreground, Future()))
        self._process, ours = launch.result.result()
        self._channel = Channel(ours.detach())
        self.send, self.kill = self._channel.send, self._process.kill
        self._listener = threading.Thread(target=self._listen, args=(deliver,), daemon=True)
        self._listener.start()

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def close(self) -> int:
        """Kills the child if it still runs, and returns its exit status, which is minus the number of a signal."""
        self.kill()
        status = self._process.wait()
        self._listener.join()
        self._channel.close()
        return status

    def _listen(self, deliver: Callable[[object], None]) -> None:
        try:
            for message, _ in self._channel.messages():
                deliver(message)
        finally:
            deliver(ProcessEnded())


def serve_parent(work: Callable[[Channel], None]) -> NoReturn:
    """Runs `work` in the child, and exits. A SensorError from it is sent to the parent as the last message."""
    if sys.platform == "linux":  # reaches even a child that is frozen or busy, and does not see its channel close
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    descriptor, log_format, name = sys.argv[1:]
    logs.configure(log_format)
    channel, status = Channel(int(descriptor)), 1
    try:
        work(channel)
        status = 0
    except SensorError as error:
        channel.send(error)
    except Exception:
        log.exception("the process '%s' crashed", name)
    channel.finish_sending()
    os._exit(status)
