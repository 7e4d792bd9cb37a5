"""Worker processes for all cores. One that crashes takes only its recording with it."""

import logging
import multiprocessing
import signal
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from sensor.analysis.plan import Plan
from sensor.analysis.worker import Advanced, Finished, Job, Logged, Ready, Report, work
from sensor.core.cores import usable_cores
from sensor.core.errors import SensorError
from sensor.core.memory import available_bytes

log = logging.getLogger(__name__)

WORKER_BYTES = 1.5e9  # the default models take about 0.9 GB, and a clip of 4K video the rest


@dataclass
class _Worker:
    process: BaseProcess
    job: Job | None = None


def worker_count(jobs: int, threads: int | None) -> int:
    return max(1, min(jobs, usable_cores() // (threads or 1), int(available_bytes() / WORKER_BYTES)))


class Pool:
    def __init__(self, plan: Plan, jobs: list[Job], size: int | None = None) -> None:
        self._size = min(size or worker_count(len(jobs), plan.settings.threads), len(jobs))
        threads = plan.settings.threads or max(1, usable_cores() // max(self._size, 1))
        self._plan = replace(plan, settings=plan.settings.model_copy(update={"threads": threads}))
        self._waiting = deque(jobs)
        self._workers: dict[Connection[Job, Report], _Worker] = {}
        self._said: set[str] = set()
        self.has_lost_a_job = False

    def reports(self) -> Iterator[tuple[Job, Advanced | Finished]]:
        """Until each job has finished."""
        if self._waiting:
            self._start()  # alone, since a first start prepares the models for all
        while self._waiting or any(worker.job for worker in self._workers.values()):
            ready = wait(list(self._workers))
            for connection in [each for each in self._workers if each in ready]:
                job, report = self._workers[connection].job, self._receive(connection)
                if isinstance(report, SensorError):
                    raise report
                if isinstance(report, Logged):
                    self._log(report)
                elif isinstance(report, Ready | Finished):
                    self._give_work(connection)
                if job and isinstance(report, Advanced | Finished):
                    yield job, report

    def close(self) -> None:
        for connection in list(self._workers):
            self._end(connection)

    def _receive(self, connection: "Connection[Job, Report]") -> Report:
        with suppress(EOFError, ConnectionError):
            return connection.recv()
        worker = self._workers[connection]
        worker.process.join()
        cause = f"ended with status {worker.process.exitcode}; if memory ran out, give fewer --jobs"
        self._end(connection)
        if worker.job is None:
            return SensorError(f"a worker {cause}")
        self.has_lost_a_job = True
        return Finished(f"the analysis of {worker.job.recording.path} {cause}")

    def _give_work(self, connection: "Connection[Job, Report]") -> None:
        if connection in self._workers and not self._waiting:
            self._end(connection)
        elif connection in self._workers:
            self._workers[connection].job = job = self._waiting.popleft()
            with suppress(ConnectionError):  # the reading side reports it
                connection.send(job)
        starting = sum(worker.job is None for worker in self._workers.values())
        for _ in range(min(self._size - len(self._workers), len(self._waiting) - starting)):
            self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=work, args=(self._plan, theirs), daemon=True)
        # A terminal sends Ctrl-C to all. The worker inherits it blocked, and is ended by `close`. Here it only waits,
        # whereas ignoring it meanwhile would lose it.
        resource_tracker.ensure_running()  # its own start unblocks the signal
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            process.start()
            theirs.close()
            self._workers[ours] = _Worker(process)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _end(self, connection: "Connection[Job, Report]") -> None:
        process = self._workers.pop(connection).process
        process.kill()
        process.join()
        connection.close()

    def _log(self, report: Logged) -> None:
        """Each worker says the same of its models."""
        if report.message not in self._said:
            self._said.add(report.message)
            log.log(report.level, "%s", report.message)
