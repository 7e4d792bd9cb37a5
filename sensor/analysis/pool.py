"""Analyses recordings in worker processes, on all cores. A worker that crashes loses only its current recording."""

import logging
import queue
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sensor.analysis.inputs import InputFile
from sensor.analysis.plan import Plan
from sensor.analysis.results import Result
from sensor.core.cores import usable_cores
from sensor.core.errors import SensorError
from sensor.core.memory import available_bytes
from sensor.core.processes import ChildProcess, ProcessEnded

log = logging.getLogger(__name__)

WORKER_BYTES = 1.5e9  # the default models take about 0.9 GB, and a clip of 4K video the rest


class Job(NamedTuple):
    """A worker is sent one of these at a time. It answers with the messages below."""

    recording: InputFile
    result: Result
    stores: bool  # whether its snapshots and clips go into the data folder


class ModelsLoaded(NamedTuple):
    """The worker is ready for its first job."""


class Progressed(NamedTuple):
    share: float  # of the recording, from 0 to 1


class Logged(NamedTuple):
    level: int
    message: str


class Finished(NamedTuple):
    fault: str | None  # why the recording could not be analysed


def worker_count(jobs: int, threads: int | None) -> int:
    return max(1, min(jobs, usable_cores() // (threads or 1), int(available_bytes() / WORKER_BYTES)))


class Pool:
    def __init__(self, plan: Plan, jobs: list[Job], size: int | None = None) -> None:
        self._size = min(size or worker_count(len(jobs), plan.settings.threads), len(jobs))
        threads = plan.settings.threads or max(1, usable_cores() // max(self._size, 1))
        self._plan = replace(plan, settings=plan.settings.model_copy(update={"threads": threads}))
        self._waiting = deque(jobs)
        self._workers: list[ChildProcess] = []  # all that were started; a worker's number is its place here
        self._jobs: dict[int, Job | None] = {}  # of the running workers; None while one loads its models
        self._inbox: queue.SimpleQueue[tuple[int, object]] = queue.SimpleQueue()
        self._logged: set[str] = set()
        self.has_lost_a_job = False

    def reports(self) -> Iterator[tuple[Job, Progressed | Finished]]:
        """Runs the jobs, and yields their progress until all have finished."""
        if self._waiting:
            self._start()  # alone, since a first start prepares the models for all
        while self._waiting or any(self._jobs.values()):
            number, report = self._inbox.get()
            if number not in self._jobs:  # it was ended for lack of work
                continue
            job = self._jobs[number]
            if isinstance(report, ProcessEnded):
                cause = f"ended with status {self._end(number)}; if memory ran out, give fewer --jobs"
                if job is None:
                    raise SensorError(f"a worker {cause}")
                self.has_lost_a_job, report = True, Finished(f"the analysis of {job.recording.path} {cause}")
            match report:
                case SensorError():
                    raise report
                case Logged(level, message) if message not in self._logged:  # each worker says the same of its models
                    self._logged.add(message)
                    log.log(level, "%s", message)
                case ModelsLoaded() | Finished():
                    self._give_work(number)
            if job and isinstance(report, Progressed | Finished):
                yield job, report

    def close(self) -> None:
        for number in list(self._jobs):
            self._end(number)

    def _give_work(self, number: int) -> None:
        """Gives this worker the next job or ends it, and starts more workers if there are jobs and room for them."""
        if number in self._jobs and not self._waiting:
            self._end(number)
        elif number in self._jobs:
            self._jobs[number] = self._waiting.popleft()
            self._workers[number].send(self._jobs[number])
        starting = sum(job is None for job in self._jobs.values())
        for _ in range(min(self._size - len(self._jobs), len(self._waiting) - starting)):
            self._start()

    def _start(self) -> None:
        number, module = len(self._workers), "sensor.analysis.worker_process"
        worker = ChildProcess(module, "analysis", "text", lambda sent: self._inbox.put((number, sent)), foreground=True)
        self._workers.append(worker)
        self._jobs[number] = None
        worker.send(self._plan)

    def _end(self, number: int) -> int:
        del self._jobs[number]
        return self._workers[number].close()
