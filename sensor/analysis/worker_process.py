"""This process gets a plan from `pool.py`, and then analyses the recordings that it is sent, one after another."""

import logging
import time
from collections import deque

from sensor.analysis.plan import Plan
from sensor.analysis.pool import Finished, Job, Logged, ModelsLoaded, Progressed
from sensor.analysis.processor import RecordingProcessor
from sensor.core.channel import Channel
from sensor.core.errors import InputError, SensorError
from sensor.core.files import replacing
from sensor.core.processes import serve_parent
from sensor.daemon.allocator import keep_memory_flat

PROGRESS_SECONDS = 0.5


class _Forward(logging.Handler):
    """Sends log lines to the main process, since only that can print beside its progress bar."""

    def __init__(self, parent: Channel) -> None:
        super().__init__()
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        self._parent.send(Logged(record.levelno, self.format(record)))


def work(parent: Channel) -> None:
    logging.basicConfig(handlers=[_Forward(parent)], format="%(message)s", force=True)
    try:
        for message, _ in parent.messages():
            match message:
                case Plan() as plan:
                    processor = RecordingProcessor(plan, apart=True)
                    processor.analyzer.load_models()
                    parent.send(ModelsLoaded())
                case Job() as job:
                    try:
                        _analyze(job, plan, processor, parent)
                        parent.send(Finished(None))
                    except InputError as error:
                        parent.send(Finished(str(error)))
    except OSError as error:
        raise SensorError(f"{error}; check the path, its permissions and the free disk space") from None


def _analyze(job: Job, plan: Plan, processor: RecordingProcessor, parent: Channel) -> None:
    recording, result, due = job.recording, job.result, 0.0

    def progress(done: float, total: float | None) -> None:
        nonlocal due
        if total and time.monotonic() >= due:
            due = time.monotonic() + PROGRESS_SECONDS
            parent.send(Progressed(min(done / total, 1.0)))

    features = plan.features_file(recording)
    if not result.events.exists() or (features and not features.exists()):
        with replacing(result.events) as draft, draft.open("wb") as event_file:
            deque(processor.events(recording, event_file, progress, job.stores), maxlen=0)
            processor.finish_writing()
    with result.events.open("rb") as events:
        result.finish([*processor.write_videos(recording, events, progress, job.stores), *filter(None, [features])])


if __name__ == "__main__":
    keep_memory_flat()
    serve_parent(work)
