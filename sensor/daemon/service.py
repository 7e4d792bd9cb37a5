"""Puts the daemon together, and takes it apart again in the opposite order."""

import signal
from collections.abc import Callable
from contextlib import ExitStack, closing

from sensor.config.settings import Settings
from sensor.core.events import Event
from sensor.daemon.allocator import keep_memory_flat, return_large_blocks
from sensor.daemon.cameras import check_sources
from sensor.daemon.daemon import Daemon, read_settings
from sensor.daemon.log_guard import guard_the_log
from sensor.daemon.migration import MigrationReport
from sensor.outputs.destinations import delivering
from sensor.outputs.echo import echoing
from sensor.outputs.registry import OUTPUTS
from sensor.outputs.zeromq import ZeroMqOutput
from sensor.pipeline.preparation import needed_cards, pull_models
from sensor.rules.references import fault_in
from sensor.storage.edits import EditedSettings
from sensor.storage.evidence import evidence
from sensor.storage.folder import claim
from sensor.storage.journal import Journal
from sensor.storage.limits import Limits
from sensor.storage.run_clock import RunClock
from sensor.storage.sweeper import Sweeper, sweeping
from sensor.web.listener import listen
from sensor.web.token import required_token


def serve(load: Callable[[], Settings], show: Callable[[Event], None]) -> None:
    def load_and_guard() -> Settings:
        settings = load()  # also sets the log up anew
        guard_the_log()
        return settings

    keep_memory_flat()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as process 1, it would ignore it during a download
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until there is something to reload
    edited = EditedSettings(load_and_guard, fault_in)
    settings = read_settings(edited)
    folder = settings.data_folder()
    check_sources(settings)
    needed_cards(settings)
    with ExitStack() as stack:
        # Whatever can be refused comes before the models, whose download may take minutes.
        wire = stack.enter_context(closing(ZeroMqOutput(settings.bind, settings.zeromq)))
        listener = None if settings.http == "off" else stack.enter_context(listen(settings.http))
        stack.enter_context(claim(folder))
        edited.claimed(folder)
        token = required_token(settings, listener.getsockname()[0]) if listener else None
        clock = RunClock(folder)
        stack.callback(clock.save)
        limits = Limits(folder, clock, settings)
        migration = stack.enter_context(closing(MigrationReport(listener, settings, token)))
        journal = Journal(folder, settings.name, limits.journal()[0], live=True, progress=migration.note)
        stack.callback(journal.close)
        stack.enter_context(wire.serving_replay(journal))
        stack.enter_context(echoing(journal, show))
        pull_models(settings)
        return_large_blocks()  # not sooner, as building graphs would take twice as long

        daemon = Daemon(settings, edited, journal, wire, clock, limits)
        stack.callback(daemon.kill_workers)
        signal.signal(signal.SIGINT, lambda *_: daemon.stop())
        signal.signal(signal.SIGTERM, lambda *_: daemon.stop())
        signal.signal(signal.SIGHUP, lambda *_: daemon.reload())
        daemon.start()
        migration.close()
        if listener is not None:
            from sensor.web.server import serving  # a slow import, so it runs while the models load

            stack.enter_context(serving(listener, daemon, edited, token))
        stack.enter_context(delivering(daemon, OUTPUTS))
        sweeper = Sweeper(folder, lambda: evidence(folder, journal))
        stack.enter_context(sweeping(sweeper, limits.media))
        daemon.watchdogs.append(lambda: sweeper.problem if _records(daemon.settings) else None)
        daemon.watchdogs.append(lambda: limits.problem(journal.count_beyond, *sweeper.spared))
        daemon.watchdogs.append(edited.problem)
        daemon.run()


def _records(settings: Settings) -> bool:
    return any(camera.record for camera in settings.watched().values())
