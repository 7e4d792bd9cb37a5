import os
import signal
import socket
import subprocess

import pytest

from tests.support.command import COMMAND, run_command


def stopped_while_downloading(arguments, stop, folder):
    """The exit status and stderr, after `stop` is called while a hub keeps the command waiting."""
    with socket.create_server(("127.0.0.1", 0)) as hub:
        hub.settimeout(120)
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}", "ACTION_SENSOR_MODELS_DIR": str(folder)}
        process = subprocess.Popen(
            [*COMMAND, *arguments], env=os.environ | env, stderr=subprocess.PIPE, text=True, start_new_session=True
        )
        with hub.accept()[0]:
            stop(process)
            _, errors = process.communicate(timeout=30)  # stderr stays open while any child lives
    return process.returncode, errors


def test_a_stop_during_the_first_download_is_no_failure(bikes, tmp_path):
    arguments = ["run", bikes, "--http=off", f"--bind=ipc://{tmp_path}/e", f"--data-dir={tmp_path}/data"]
    status, errors = stopped_while_downloading(arguments, subprocess.Popen.terminate, tmp_path)
    assert status == 0 and "Traceback" not in errors


@pytest.mark.parametrize(
    "stop", [subprocess.Popen.terminate, lambda process: os.killpg(process.pid, signal.SIGTERM)], ids=["alone", "group"]
)
def test_the_demo_takes_its_daemon_with_it(stop, tmp_path):
    status, errors = stopped_while_downloading(["demo"], stop, tmp_path)
    assert status == 130 and "Traceback" not in errors


def test_ctrl_c_during_the_imports_is_quiet(tmp_path):
    (tmp_path / "typer.py").write_text("raise KeyboardInterrupt")
    result = run_command("models", env={"PYTHONPATH": str(tmp_path)})
    assert (result.returncode, result.stderr) == (130, "")
