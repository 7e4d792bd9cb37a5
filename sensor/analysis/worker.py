"""A process that analyses the recordings that it is sent, one after another."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, NamedTuple

from sensor.analysis.inputs import Input
from sensor.analysis.plan import Plan
from sensor.analysis.results import Result
from sensor.core.errors import InputError, SensorError
from sensor.core.files import replacing
from sensor.daemon.allocator import keep_memory_flat
from sensor.daemon.child import end_with_parent

if TYPE_CHECKING:
    from sensor.analysis.examiner import Examiner

PROGRESS_SECONDS = 0.5


class Job(NamedTuple):
    recording: Input
    result: Result
    stores: bool  # its snapshots and clips


class Ready(NamedTuple):
    """Its models are loaded."""


class Advanced(NamedTuple):
    share: float


class Logged(NamedTuple):
    level: int
    message: str


class Finished(NamedTuple):
    fault: str | None  # of the recording


Report = Ready | Advanced | Logged | Finished | SensorError


class _Forward(logging.Handler):
    """Only the main process can print beside its progress bar."""

    def __init__(self, send: Callable[[Report], None]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send(Logged(record.levelno, record.getMessage()))


def work(plan: Plan, parent: "Connection[Report, Job]") -> None:
    end_with_parent()
    keep_memory_flat()
    from sensor.analysis.examiner import Examiner

    turn = threading.Lock()

    def send(report: Report) -> None:
        with turn:
            parent.send(report)

    logging.basicConfig(handlers=[_Forward(send)])
    logging.getLogger("sensor").setLevel(logging.INFO)
    try:
        examiner = Examiner(plan, apart=True)
        examiner.analyzer.load_models()
        send(Ready())
        while True:
            try:
                _do(parent.recv(), plan, examiner, send)
                send(Finished(None))
            except InputError as error:
                send(Finished(str(error)))
    except (EOFError, ConnectionError):  # the main process is gone
        return
    except SensorError as error:
        send(error)
    except OSError as error:
        send(SensorError(f"{error}; check the path, its permissions and the free disk space"))


def _do(job: Job, plan: Plan, examiner: "Examiner", send: Callable[[Report], None]) -> None:
    recording, result, due = job.recording, job.result, 0.0

    def progress(done: float, total: float | None) -> None:
        nonlocal due
        if total and time.monotonic() >= due:
            due = time.monotonic() + PROGRESS_SECONDS
            send(Advanced(min(done / total, 1.0)))

    features = plan.features_file(recording)
    if not result.events.exists() or (features and not features.exists()):
        with replacing(result.events) as draft, draft.open("wb") as spool:
            deque(examiner.events(recording, spool, progress, job.stores), maxlen=0)
            examiner.finish_writing()
    with result.events.open("rb") as events:
        result.finish([*examiner.make_films(recording, events, progress, job.stores), *filter(None, [features])])
