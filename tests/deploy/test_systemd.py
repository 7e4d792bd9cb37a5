import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

from tests.support.daemon import Sensor
from tests.support.manual import CHECKOUT, steps
from tests.support.programs import program, wait_for

UNIT = Path(__file__).parents[2] / "deploy" / "systemd" / "action-sensor.service"


def test_the_unit_is_valid_and_hardened(tmp_path):
    unit = tmp_path / UNIT.name  # systemd wants the program to exist
    unit.write_text(UNIT.read_text().replace("/opt/action-sensor/bin/action-sensor", sys.executable))
    verdict = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert verdict.returncode == 0 and UNIT.name not in verdict.stderr
    subprocess.run([program("systemd-analyze"), "security", "--offline=true", "--threshold=20", unit], check=True)


def test_the_manuals_drop_in_loads_the_gpus_driver_before_the_device_rule(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/action-sensor/bin/action-sensor", sys.executable))
    script = steps("CUDA under systemd").replace("/etc/systemd/system", str(tmp_path))
    assert "/etc" not in script
    subprocess.run(["sh", "-ec", f"systemctl() {{ :; }}\n{script}"], cwd=CHECKOUT, check=True)
    verify = [program("systemd-analyze"), "verify", unit]
    verdict = subprocess.run(verify, capture_output=True, text=True)
    assert verdict.returncode == 0 and UNIT.name not in verdict.stderr
    # At this level it prints the unit as it has understood it.
    understood = subprocess.run(verify, capture_output=True, text=True, env=os.environ | {"SYSTEMD_LOG_LEVEL": "debug"})
    for line in (
        "Wants: modprobe@nvidia_uvm.service",
        "After: modprobe@nvidia_uvm.service",
        "DeviceAllow: char-nvidia* rw",
    ):
        assert re.search(rf"^\s*{re.escape(line)}", understood.stdout, re.MULTILINE), line


def test_the_jetsons_drop_in_lifts_the_device_rule(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/action-sensor/bin/action-sensor", sys.executable))
    shutil.copytree(UNIT.parent, tmp_path / f"{UNIT.name}.d")
    verify, debug = [program("systemd-analyze"), "verify", unit], os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
    understood = subprocess.run(verify, capture_output=True, text=True, env=debug, check=True).stdout
    assert "DevicePolicy: auto" in understood and "SupplementaryGroups: video render" in understood
    assert "DeviceAllow" not in understood


def test_the_daemon_tells_the_manager_how_it_is(street, store, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address := str(tmp_path / "notify"))
        manager.settimeout(120)

        def hear(state):
            wait_for(lambda: manager.recv(100) == state, 120, state)

        with Sensor(tmp_path, street, "--loop", env={"NOTIFY_SOCKET": address}) as sensor:
            hear(b"READY=1")
            assert sensor.log.count(" runs on ") == 3  # every model
            sensor.process.send_signal(signal.SIGHUP)
            wait_for(lambda: "reloaded the settings" in sensor.log)
            hear(b"WATCHDOG=1")
            sensor.process.terminate()
            hear(b"STOPPING=1")
            assert sensor.finish() == 0
