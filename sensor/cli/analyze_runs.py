"""Runs `analyze` in one of two ways: named files one after another, or a folder on all cores."""

import logging
import signal
import tempfile
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from rich.progress import TaskID
from typer import Exit

from sensor.analysis.event_store import EventStore
from sensor.analysis.inputs import InputFile
from sensor.analysis.plan import Plan
from sensor.analysis.pool import Job, Pool, Progressed
from sensor.analysis.results import results_of, work_folder
from sensor.analysis.series import EarlierJoins
from sensor.analysis.tables import Tables
from sensor.cli.printing import print_event, printable, progress_bar
from sensor.core.errors import InputError
from sensor.core.events import Event, Tracks, as_map
from sensor.evaluation.exports import Export

log = logging.getLogger(__name__)


@dataclass
class Run:
    plan: Plan
    store: EventStore
    tables: Tables
    export: Export
    as_json: bool
    status: int = 0

    def in_turn(self, recordings: list[InputFile]) -> None:
        from sensor.analysis.processor import RecordingProcessor

        processor = RecordingProcessor(self.plan)

        def stop_early(number: int, _: object) -> None:
            processor.analyzer.stop.set()
            signal.signal(number, signal.SIG_DFL)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop_early)
        with closing(processor), progress_bar() as bar:
            for recording in recordings:
                task = bar.add_task(printable(recording.source))

                def show(done: float, total: float | None, task: TaskID = task) -> None:
                    bar.update(task, completed=done, total=total)

                try:
                    with tempfile.TemporaryFile() as event_file:
                        events = self._print(map(self.store.append, processor.events(recording, event_file, show)))
                        processor.write_videos(recording, event_file, show)
                    if not processor.analyzer.stop.is_set():  # part of a recording would pass for the whole
                        self._tabulate(recording, events)
                except InputError as error:
                    self._fail(str(error))
                bar.remove_task(task)
                if processor.analyzer.stop.is_set():
                    log.warning("stopped before the end of %s", recording.path)
                    raise Exit(1)

    def side_by_side(self, paths: list[Path], recordings: list[InputFile], workers: int | None) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with work_folder(paths, self.plan) as folder, ExitStack() as stack:
                jobs = self._jobs(recordings, folder)
                stack.callback(self.plan.remove_drafts, [job.recording for job in jobs])
                self._work(jobs, workers)
        except KeyboardInterrupt:
            log.warning("stopped before the end; the same command goes on from here")
            raise Exit(1) from None

    def _jobs(self, recordings: list[InputFile], folder: Path) -> list[Job]:
        """No file's events are stored twice, even if files have come or gone that it follows on from."""
        earlier = EarlierJoins(self.plan.settings.data_dir)
        recordings = [part for each in recordings for part in earlier.split(each)]
        results = results_of([each.id for each in recordings], self.plan, folder)
        wholes = results_of(list(map(earlier.whole_of, recordings)), self.plan, folder)
        jobs = [
            Job(each, result, not (self.store.has(result) or (whole != result and self.store.has(whole))))
            for each, result, whole in zip(recordings, results, wholes, strict=True)
        ]
        earlier.note([job.recording for job in jobs if job.stores])
        return jobs

    def _work(self, jobs: list[Job], workers: int | None) -> None:
        for job in jobs:
            if self.store.has(job.result) and not self.plan.needs_every_step:
                self.store.restore(job.result)
                if job.result.events.exists() and not self.plan.clips:
                    job.result.finish([])
        # Each job that is over has an entry.
        faults: dict[Job, str | None] = {job: None for job in jobs if job.result.is_finished()}
        if faults:
            log.info("%d of %d recordings were done before", len(faults), len(jobs))
        undelivered, tasks = deque(jobs), dict[Job, TaskID]()

        def deliver() -> None:
            while undelivered and undelivered[0] in faults:
                self._deliver(job := undelivered.popleft(), faults[job])

        deliver()
        pool = Pool(self.plan, [job for job in jobs if job not in faults], workers)
        with closing(pool), progress_bar() as bar:
            whole = bar.add_task(f"{len(faults)} of {len(jobs)} recordings", total=len(jobs), completed=len(faults))
            for job, report in pool.reports():
                name = printable(job.recording.source)
                if job not in tasks:
                    tasks[job] = bar.add_task(name, total=1)
                if isinstance(report, Progressed):
                    bar.update(tasks[job], completed=report.share)
                    continue
                faults[job] = report.fault
                bar.remove_task(tasks.pop(job))
                bar.update(whole, description=f"{len(faults)} of {len(jobs)} recordings", completed=len(faults))
                if bar.disable:
                    log.info("%d of %d: %s", len(faults), len(jobs), name)
                deliver()
        if failed := sum(map(bool, faults.values())):
            log.error("%d of %d recordings could not be analysed; each is named above", failed, len(jobs))
        if pool.has_lost_a_job:  # the results stay for another try
            raise Exit(self.status)

    def _deliver(self, job: Job, fault: str | None) -> None:
        if fault:
            self._fail(fault)
            return
        with job.result.events.open("rb") as event_file:
            events = self._print(self.store.append_once(job.result.key, event_file, job.stores), job.recording.source)
        self._tabulate(job.recording, events)

    def _print(self, events: Iterable[Event], name: str | None = None) -> list[Event]:
        """Prints the events and returns all but the tracks. `name` replaces a camera's, which recordings may share."""
        kept = []
        for event in events:
            if self.plan.tracks or not isinstance(event, Tracks):
                print_event(as_map(event) | ({"camera": name} if name and not self.as_json else {}), self.as_json)
            if not isinstance(event, Tracks):
                kept.append(event)
        return kept

    def _tabulate(self, recording: InputFile, events: list[Event]) -> None:
        clips = self.plan.clip_files(recording, events)
        self.tables.add(events, {key: self.plan.video_files(recording).place(file) for key, file in clips.items()})
        self.export.add(recording.stem, events)

    def _fail(self, fault: str) -> None:
        log.error("%s", printable(fault))
        self.status = InputError.exit_status
