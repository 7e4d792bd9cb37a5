"""The checks behind `doctor`."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from sensor.actors.detector import detector_cards, open_detector
from sensor.actors.detector_choice import detector_name
from sensor.assistant import questions
from sensor.capture.pins import Pins
from sensor.capture.push_log import PushLog
from sensor.capture.pushed import PushSource
from sensor.capture.registry import open_source
from sensor.capture.sources import PlaceTaken, Source, SourceError
from sensor.config.address import Address
from sensor.config.alerts import WebhookSettings
from sensor.config.names import among
from sensor.config.reach import phone_url
from sensor.config.settings import Settings
from sensor.core.errors import SensorError
from sensor.core.keys import read_key_pair
from sensor.daemon.cameras import check_push_places
from sensor.features.registry import backbone_card, open_backbone
from sensor.inference.runtime import gpu_problem
from sensor.inference.store import ModelStore
from sensor.naming.namer import Namer
from sensor.outputs import apprise_probe, mqtt, webhook_sender
from sensor.outputs.follower import Unreachable
from sensor.outputs.webhook_filter import unknown_name
from sensor.pipeline.preparation import needed_cards
from sensor.rules.references import check_rules
from sensor.storage import schema

MIN_FREE_MB = 500  # the reserve that media leaves to the journal
CONNECTIONS_AT_ONCE = 8


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    message: str


def findings(settings: Settings) -> Iterator[Finding]:
    """Runs every check. None changes the data folder or raises an alert, so they can run beside the daemon."""
    if settings.rules or settings.notify:
        yield _finding("rules", partial(_rules, settings))
    for name, check in {
        "access": _access,
        "models": _models,
        "device": _device,
        "detector": _detector,
        "disk": _disk,
        "journal": _journal,
    }.items():
        yield _finding(name, partial(check, settings))
    cameras = {name: settings.address(name) for name, camera in settings.cameras.items() if camera.source}
    pins = Pins(settings.data_folder(), remember=False)
    remote = {f"camera {name}": partial(_camera, address, pins) for name, address in cameras.items()}
    for name in cameras:
        if main_stream := settings.cameras[name].record_address():
            remote[f"camera {name}, record_source"] = partial(_camera, main_stream, pins)
    if settings.mqtt:
        remote["mqtt broker"] = partial(mqtt.probe, settings.mqtt, settings.name)
    if settings.assistant:
        remote["assistant"] = partial(questions.probe, settings.assistant)
    remote |= {f"webhook {name}": partial(_webhook, hook, settings) for name, hook in settings.webhooks.items()}
    remote |= {f"notify {name}": partial(apprise_probe.probe, each) for name, each in settings.notify.items()}
    with ThreadPoolExecutor(CONNECTIONS_AT_ONCE) as pool:
        yield from pool.map(_finding, remote, remote.values())


def _finding(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name, True, check())
    except (SensorError, SourceError, Unreachable) as error:
        return Finding(name, False, str(error))
    except OSError as error:
        return Finding(name, False, f"{error}; check the path, its owner and its permissions")


def _rules(settings: Settings) -> str:
    check_rules(settings)
    notes = [f"{len(settings.rules)} valid"]
    named = [name for rule in settings.rules.values() for name in rule.notify]
    if unused := [name for name in settings.notify if not among(named, [name])]:
        notes.append(f"no rule's notify names {', '.join(unused)}, so no alert goes there")
    if named and settings.notify and not phone_url(settings):
        notes.append("messages have no link, until http and console.url let a phone in")
    return "; ".join(notes)


def _webhook(hook: WebhookSettings, settings: Settings) -> str:
    return "; ".join(filter(None, (webhook_sender.probe(hook), unknown_name(hook, settings))))


def _access(settings: Settings) -> str:
    settings.zeromq.access().check(settings.bind)
    check_push_places(settings)
    if key_file := settings.zeromq.key_file:
        read_key_pair(key_file)
        if key_file.stat().st_mode & 0o007:
            raise SensorError(f"every user can read {key_file}; run: chmod 600 {key_file}")
        return f"{settings.bind} admits {len(settings.zeromq.client_keys)} client key(s)"
    return f"{settings.bind}, without encryption"


def _models(settings: Settings) -> str:
    store, cards = ModelStore(settings.models_dir), needed_cards(settings)
    if missing := [card.name for card in cards if not store.is_ready(card)]:
        raise SensorError(f"{', '.join(missing)} not in {store.folder}; run 'action-sensor models pull'")
    provider = Namer(settings.model_copy(update={"data_dir": None})).provider  # which also tries the phrases
    return f"{', '.join(card.name for card in cards)} ready; the labeler runs on {provider}"


def _device(settings: Settings) -> str:
    if not ModelStore(settings.models_dir).is_ready(backbone_card(settings)):
        raise SensorError("it cannot be tried without the backbone; run 'action-sensor models pull'")
    provider = open_backbone(settings).provider
    if problem := gpu_problem():
        raise SensorError(problem)
    return f"{settings.backbone} runs on {provider}"


def _detector(settings: Settings) -> str:
    store = ModelStore(settings.models_dir)
    if not all(card.file or store.is_ready(card) for card in detector_cards(settings)):  # a user's needs no download
        raise SensorError("it cannot be tried without its model; run 'action-sensor models pull'")
    if (detector := open_detector(settings)) is None:
        return "none, so actors are found by their motion alone"
    return f"{detector_name(settings)} runs on {detector.provider}"


def _disk(settings: Settings) -> str:
    folder = settings.data_folder().absolute()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise SensorError(f"cannot write in {existing}; change its owner, or choose another data_dir")
    free = shutil.disk_usage(existing).free // 10**6
    if free < MIN_FREE_MB:
        raise SensorError(f"only {free} MB are free for {folder}; free some space, or choose another data_dir")
    return f"{free / 1000:.1f} GB free for {folder}"


def _journal(settings: Settings) -> str:
    path = settings.data_folder() / schema.FILE_NAME
    if not path.exists():
        return "none yet"
    try:
        with closing(schema.open_for_reading(path.parent)) as database:
            verdict = database.execute("PRAGMA quick_check(1)").fetchone()[0]
            if verdict == "ok":
                return f"{database.execute('SELECT count(*) FROM events').fetchone()[0]} events, intact"
    except sqlite3.Error as error:
        verdict = str(error)
    raise SensorError(f"{path} is damaged ({' '.join(verdict.split())}); stop the sensor and move that file away")


def _camera(address: Address, pins: Pins) -> str:
    if address.kind != "push":
        return _first_frame(address, open_source(address, loop=False, pins=pins))
    with closing(PushSource(address, PushLog())) as source:
        try:
            return _first_frame(address, source)
        except PlaceTaken:
            return f"{address.endpoint} is in use, as it is while the sensor runs; /healthz says whether frames come"


def _first_frame(address: Address, source: Source) -> str:
    for _, frame in source.frames(lambda: 0.0, 0.0):
        return f"{address.shown} delivers {frame.width}×{frame.height}"
    raise SensorError(f"{address.shown} ended before its first frame; check the address")
