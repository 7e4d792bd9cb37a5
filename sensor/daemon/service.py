"""Puts the daemon together, and takes it apart again in the opposite order."""

import signal
from collections.abc import Callable
from contextlib import ExitStack, closing

from sensor.config.settings import Settings
from sensor.daemon.allocator import keep_memory_flat
from sensor.daemon.cameras import check_sources
from sensor.daemon.daemon import Daemon
from sensor.daemon.log_guard import guard_the_log
from sensor.events import Event
from sensor.outputs.echo import echoing
from sensor.outputs.registry import OUTPUTS
from sensor.outputs.zeromq import ZeroMqOutput
from sensor.preparation import needed_cards, pull_models
from sensor.storage.edits import EditedSettings
from sensor.storage.folder import claim
from sensor.storage.journal import Journal
from sensor.storage.media import MediaFolder, expiring
from sensor.web.listener import listen
from sensor.web.token import required_token


def serve(load: Callable[[], Settings], show: Callable[[Event], None]) -> None:
    def load_and_guard() -> Settings:
        settings = load()  # also sets the log up anew
        guard_the_log()
        return settings

    edited = EditedSettings(load_and_guard)

    def read_settings() -> Settings:
        settings = edited.read()
        return settings.model_copy(update={"data_dir": settings.data_folder()})

    keep_memory_flat(return_large_blocks=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as process 1, it would ignore it during a download
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until there is something to reload
    settings = read_settings()
    check_sources(settings)
    needed_cards(settings)
    with ExitStack() as stack:
        # Whatever can be refused comes before the models, whose download may take minutes.
        wire = stack.enter_context(closing(ZeroMqOutput(settings.bind, settings.zeromq)))
        listener = None if settings.http == "off" else stack.enter_context(listen(settings.http))
        stack.enter_context(claim(settings.data_folder()))
        edited.claimed(settings.data_folder())
        token = required_token(settings, listener.getsockname()[0]) if listener else None
        journal = Journal(settings.data_folder(), settings.name, settings.journal, live=True)
        stack.callback(journal.close)
        stack.enter_context(wire.serving_replay(journal))
        stack.enter_context(echoing(journal, show))
        pull_models(settings)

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
        media = MediaFolder(settings.data_folder())
        stack.enter_context(expiring(media, lambda: (daemon.settings.media.max_days, daemon.settings.media.max_mb)))
        daemon.run()
