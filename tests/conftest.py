import fcntl
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from sensor.config.loading import load_settings
from sensor.core.cores import ONE_THREAD_EACH, usable_cores
from sensor.inference.store import ModelStore
from tests.support.command import json_output
from tests.support.programs import lacking
from tests.support.rtsp import RtspServer, encode_like_a_camera
from tests.support.samples import sample_video
from tests.support.video import read_pictures, write_video

os.environ.update(ONE_THREAD_EACH)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process that a test starts would compile the product anew
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_sessionstart():
    # A shell's background job ignores SIGINT, and so would the commands that tests stop with it.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Gives all slow tests that start a daemon to one worker. Two daemons have more cameras than two cores serve."""
    for item in items:
        if item.get_closest_marker("slow") and "Sensor" in item.function.__code__.co_names:
            item.add_marker(pytest.mark.xdist_group("daemon"))


@pytest.fixture(scope="session", autouse=True)
def model_cache(tmp_path_factory, worker_id):
    """Tells `run_command` where to remember what the models return. The workers of one run share the file."""
    own = tmp_path_factory.getbasetemp()
    os.environ["SENSOR_MODEL_CACHE"] = str((own if worker_id == "master" else own.parent) / "models.sqlite3")


@pytest.fixture(scope="session")
def bikes():
    """10 s of a street, in six shots."""
    return sample_video("bikes.mp4")


@pytest.fixture(scope="session")
def carphone():
    """4 s of a man talking in a car."""
    return sample_video("carphone_pristine.mp4")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("SENSOR_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        lacking("the benchmark sets are absent; point SENSOR_DATA at them")
    return folder


@pytest.fixture(scope="session")
def store():
    """The user's own model folder, with the default models pulled."""
    with Path(__file__).open() as lock:  # test processes take turns, so that the work is done once
        fcntl.flock(lock, fcntl.LOCK_EX)
        json_output("models", "pull", env={"ACTION_SENSOR_THREADS": str(min(usable_cores(), 8))})
    return ModelStore(load_settings().models_dir)


@pytest.fixture(scope="session")
def street(bikes, tmp_path_factory):
    """10 s as a camera would send them: a cyclist, then parked bicycles. Each is a shot of `bikes`, to and fro."""
    pictures = read_pictures(bikes)
    shots = [((shot + shot[::-1]) * 2)[:150] for shot in (pictures[95:137], pictures[190:240])]
    folder = tmp_path_factory.mktemp("footage")
    return encode_like_a_camera(write_video(folder / "shots.mp4", shots[0] + shots[1]), folder / "street.mp4")


@pytest.fixture
def no_phrases(tmp_path_factory, monkeypatch):
    """For tests that are not about names. A command that is given phrases or settings of its own uses those."""
    (config := tmp_path_factory.mktemp("settings") / "sensor.toml").write_text("actions = []")
    monkeypatch.setenv("ACTION_SENSOR_CONFIG", str(config))


@pytest.fixture
def rtsp(tmp_path):
    with RtspServer(tmp_path) as server:
        yield server
