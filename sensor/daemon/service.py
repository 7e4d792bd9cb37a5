"""Puts the daemon together, and takes it apart again in the opposite order."""

import logging
import signal
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from sensor.config.settings import Settings
from sensor.core.events import Event
from sensor.daemon.allocator import keep_memory_flat, return_large_blocks
from sensor.daemon.cameras import check_sources
from sensor.daemon.daemon import Daemon
from sensor.daemon.log_guard import guard_the_log
from sensor.daemon.owner import Owner, owner_of, trial_of
from sensor.outputs.echo import echoing
from sensor.outputs.registry import OUTPUTS
from sensor.outputs.zeromq import ZeroMqOutput
from sensor.pipeline.preparation import needed_cards, pull_models
from sensor.rules.references import check_rules, fault_in
from sensor.storage.edits import EditedSettings
from sensor.storage.evidence import evidence
from sensor.storage.folder import claim
from sensor.storage.journal import Journal
from sensor.storage.sweeper import Sweeper, sweeping
from sensor.web.listener import listen
from sensor.web.token import required_token

log = logging.getLogger(__name__)

TRIAL = (
    "%s belongs to a service with other settings%s, so this is a trial: the service's alerts, edits, events and clips"
    " stay as they are, and no event expires. If these settings are the service's now, start once with --take-over"
)


def serve(load: Callable[[], Settings], show: Callable[[Event], None], config: Path | None, take_over: bool) -> None:
    """`config` is the file that `load` reads."""

    def load_and_guard() -> Settings:
        settings = load()  # also sets the log up anew
        guard_the_log()
        return settings

    def read_settings() -> Settings:
        settings = edited.read()
        check_rules(settings)
        return settings.model_copy(update={"data_dir": settings.data_folder()})

    keep_memory_flat()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as process 1, it would ignore it during a download
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until there is something to reload
    loaded = load_and_guard()
    folder, this_run = loaded.data_folder(), Owner.of(loaded, config)
    service = None if take_over else trial_of(folder, this_run)
    trial = service is not None
    edited = EditedSettings(load_and_guard, fault_in, trial)
    settings = read_settings()
    check_sources(settings)
    needed_cards(settings)
    with ExitStack() as stack:
        # Whatever can be refused comes before the models, whose download may take minutes.
        wire = stack.enter_context(closing(ZeroMqOutput(settings.bind, settings.zeromq)))
        listener = None if settings.http == "off" else stack.enter_context(listen(settings.http))
        stack.enter_context(claim(folder))
        (service or this_run.after(None if take_over else owner_of(folder))).save(folder)
        if service:
            log.warning(TRIAL, folder, f" ({service.config})" if service.config else "")
        edited.claimed(folder)
        token = required_token(settings, listener.getsockname()[0]) if listener else None
        journal = Journal(folder, settings.name, settings.journal, live=True, trial=trial)
        stack.callback(journal.close)
        stack.enter_context(wire.serving_replay(journal))
        stack.enter_context(echoing(journal, show))
        pull_models(settings)
        return_large_blocks()  # not sooner, as building graphs would take twice as long

        daemon = Daemon(settings, read_settings, journal, wire)
        stack.callback(daemon.kill_workers)
        signal.signal(signal.SIGINT, lambda *_: daemon.stop())
        signal.signal(signal.SIGTERM, lambda *_: daemon.stop())
        signal.signal(signal.SIGHUP, lambda *_: daemon.reload())
        daemon.start_workers()
        if listener is not None:
            from sensor.web.server import serving  # a slow import, so it runs while the models load

            stack.enter_context(serving(listener, daemon, edited, token))
        for output in OUTPUTS:
            stack.enter_context(output(daemon))
        sweeper = Sweeper(folder, trial, lambda: evidence(folder, journal))
        stack.enter_context(sweeping(sweeper, lambda: daemon.settings.media))
        daemon.watchdogs.append(lambda: sweeper.problem if _records(daemon.settings) else None)
        daemon.watchdogs.append(edited.problem)
        daemon.run()


def _records(settings: Settings) -> bool:
    return any(camera.record for camera in settings.watched().values())
