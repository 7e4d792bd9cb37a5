"""A sensor that works worse than it should says so, and one that takes up new phrases works no worse."""

import logging
import signal
import time
from unittest import mock

import pytest

from sensor.config.phrases import MAX_PHRASES
from sensor.config.settings import Settings
from sensor.core.events import unnamed
from sensor.daemon.label_queue import MAX_WAITING
from sensor.daemon.labeler_worker import LabelerWorker
from sensor.daemon.messages import Answered
from sensor.daemon.troubles import CALM_SECONDS, Trouble
from sensor.inference import gpu
from sensor.naming.jobs import Answer, FinalJob, Named
from tests.support.daemon import Sensor
from tests.support.events import new_event
from tests.support.gpu import broken_driver
from tests.support.models import own_models
from tests.support.programs import wait_for

STALL_SECONDS = 6  # short of what counts as a hang


def shown(sensor, text):
    return [problem for problem in sensor.health().get("problems", []) if text in problem]


def test_a_trouble_lasts_through_short_gaps_and_is_logged_at_each_end(caplog):
    caplog.set_level(logging.INFO)
    trouble = Trouble("bad", "good")
    assert trouble.check(0) is None
    for now in (1, CALM_SECONDS):
        trouble.seen(now)
        assert trouble.check(now) == "bad"
    assert [trouble.check(2 * CALM_SECONDS + late) for late in (-1, 1, 2)] == ["bad", None, None]
    assert caplog.messages == ["bad", "good"]


def test_giving_up_on_a_proposal_is_a_trouble():
    labeler = LabelerWorker(Settings(), None, mock.Mock())
    job = FinalJob(new_event("closed"), "stream", [])
    for _ in range(MAX_WAITING):
        labeler.add(job)
    assert labeler.giving_up.check(time.monotonic()) is None
    labeler.add(job)
    assert "unnamed" in labeler.giving_up.check(time.monotonic())


def test_so_is_a_proposal_whose_actors_were_never_looked_at():
    labeler, closed = LabelerWorker(Settings(), None, mock.MagicMock()), new_event("closed")
    labeler.provider = "cpu"
    labeler.add(FinalJob(closed, "stream", None))
    labeler.on_message(Answered(Answer(Named(unnamed(closed, "the labeler was too far behind")))))
    assert "unnamed" in labeler.giving_up.check(time.monotonic())


@pytest.mark.skipif(gpu.is_present(), reason="it cannot take this machine's GPU away")
@pytest.mark.usefixtures("motion_only")
@pytest.mark.slow
def test_overload_and_an_unusable_gpu_show_until_they_are_over(rtsp, street, tmp_path):
    broken_driver(tmp_path, 0)
    url, env = rtsp.publish(street), {"LD_LIBRARY_PATH": str(tmp_path), "CUDA_VISIBLE_DEVICES": "0"}
    config = tmp_path / "sensor.toml"
    config.write_text("\n".join(f'cameras.{name}.source = "{url}"' for name in ("one", "two")))
    with Sensor(tmp_path, "--config", config, env=env) as sensor:

        def told(text):
            (problem,) = wait_for(lambda: shown(sensor, text), what=text)
            assert f"warning: {problem}" in sensor.log and problem in sensor.get("/api/state").json()["problems"]
            assert sensor.health()["status"] == "degraded" and sensor.get("/readyz").status_code == 200

        def stalled(name, text):
            worker = sensor.worker(name)
            worker.suspend()
            time.sleep(STALL_SECONDS)
            worker.resume()
            time.sleep(0.1 if name == "labeler" else 1.5)  # for a pulse, or a report
            return shown(sensor, text)

        sensor.expect("started")
        told("the GPU cannot be used")
        for name, text in [("labeler", "it is behind"), ("features", "steps are skipped")]:
            wait_for(lambda name=name, text=text: stalled(name, text), what=text)
            told(text)

        config.write_text(f'cameras.one.source = "{url}"')
        sensor.process.send_signal(signal.SIGHUP)
        (tmp_path / "libcuda.so.1").unlink()
        for name in ("features", "labeler"):
            sensor.worker(name).kill()
        wait_for(lambda: sensor.health()["status"] == "ok", 120, "recovery")
        assert "it has caught up" in sensor.log and "no more steps are skipped" in sensor.log


def test_the_old_phrases_name_proposals_while_a_long_list_is_prepared(rtsp, street, store, motion_only, tmp_path):
    config = tmp_path / "sensor.toml"
    config.write_text('actions = ["riding a bicycle"]')
    env = own_models(store, tmp_path / "models")  # so that the list is new in every run
    with Sensor(tmp_path, rtsp.publish(street), "--config", config, env=env) as sensor:
        sensor.expect("status", state="online")
        config.write_text(f"actions = {[f'moving crate {number}' for number in range(MAX_PHRASES)]}")
        sensor.process.send_signal(signal.SIGHUP)
        wait_for(lambda: f"embedding {2 * MAX_PHRASES} new sentences" in sensor.log)
        closed = sensor.expect("closed", sensor.seq)
        labeled = sensor.expect("labeled", seconds=30, id=closed["id"])
        assert [label["name"] for label in labeled["labels"]] == ["riding a bicycle"]
        assert sensor.stop() == 0
        assert "the sensor stopped before the new settings were ready" in sensor.log
