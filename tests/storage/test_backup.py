"""`backup` and `restore`, as commands and beside a journal that is being written."""

import io
import os
import subprocess
import tarfile
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.core.errors import SensorError
from sensor.storage import schema
from sensor.storage.backup import TOP, restore_backup, write_backup
from sensor.storage.folder import claim
from tests.outputs.host import Host
from tests.outputs.test_webhooks import hook
from tests.storage.test_journal import event, opened
from tests.support.command import COMMAND, error_line, run_command
from tests.support.webhooks import Receiver

NO_MODELS = Path("/nowhere")
FILES = {"media/0123456789abcdef/clip-0.mp4": b"\0clip" * 999, "cameras.json": b"{}", "scenes/Tür -wal": b"learnt"}


def fill(folder, events=3):
    folder.mkdir(exist_ok=True)
    with opened(folder) as journal:
        stored = [journal.append(event()) for _ in range(events)]
    for name, content in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        os.utime(folder / name, (1e9, 1e9))
    return stored


def events_in(folder):
    with opened(folder) as journal:
        return journal.after(0, 10_000).events


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def backup_of(folder):
    write_backup(folder, NO_MODELS, output := io.BytesIO(), folder)
    return output.getvalue()


def test_a_restored_folder_has_every_event_and_file_and_the_earlier_ones_are_kept(tmp_path):
    folder, file = tmp_path / "data", tmp_path / "new folder" / "sensor.tar.gz"
    stored, env = fill(folder), {"ACTION_SENSOR_MODELS_DIR": str(folder / "models")}
    (folder / "models").mkdir()
    (folder / "models" / "weights").write_bytes(bytes(10**6))
    assert run_command("backup", file, "--data-dir", folder, env=env).returncode == 0
    assert file.stat().st_size < 10**6 and list(file.parent.iterdir()) == [file] and not file.stat().st_mode & 0o77
    later = fill(folder)
    (folder / "cameras.json").write_text("a later camera")
    printed = run_command("restore", file, "--data-dir", folder, env=env).stdout
    (aside,) = folder.glob("before-restore-*")
    assert str(aside) in printed and events_in(aside) == stored + later
    assert events_in(folder) == stored and (folder / "models" / "weights").exists()
    for name, content in FILES.items():
        stat = (folder / name).stat()
        assert ((folder / name).read_bytes(), stat.st_mtime, stat.st_mode & 0o777) == (content, 1e9, 0o600)
    assert b"a later camera" not in backup_of(folder)


def test_a_backup_goes_through_a_pipe(tmp_path):
    stored = fill(tmp_path / "data")
    piped = subprocess.check_output([*COMMAND, "backup", "-", "--data-dir", tmp_path / "data"])
    subprocess.run([*COMMAND, "restore", "-", "--data-dir", tmp_path / "other"], input=piped, check=True)
    assert events_in(tmp_path / "other") == stored


def test_backups_beside_a_busy_sensor_lose_no_delivery_and_reuse_no_id(tmp_path):
    def publish():
        while not done.wait(0.003):
            sent.append(host.publish(action="walking", episode=str(len(sent))))

    sent, done, backups = [], threading.Event(), []
    with Receiver() as receiver, Host(tmp_path, hook(receiver)) as host:
        (writer := threading.Thread(target=publish)).start()
        try:
            receiver.expect(1)
            backups = [(len(sent), backup_of(host.folder), len(receiver.events)) for _ in range(3)]
        finally:
            done.set()
            writer.join()
    for number, (at_least, backup, _) in enumerate(backups):
        restore_backup(io.BytesIO(backup), copy := tmp_path / str(number) / "data", NO_MODELS)
        episodes = [each.episode for each in events_in(copy)]
        assert len(episodes) >= at_least and episodes == [str(index) for index in range(len(episodes))]
    earlier, receiver.events = receiver.events[: backups[-1][2]], []
    with receiver, Host(copy.parent, hook(receiver)) as host:
        assert host.publish(action="walking", episode="new")["journal"] != sent[0]["journal"]
        host.settle("webhook alarm")
    assert {each["episode"] for each in earlier + receiver.events} >= {*episodes, "new"}


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    fill(folder := tmp_path_factory.mktemp("used"))
    return folder, backup_of(folder), contents(folder)


@given(share=st.floats(0.001, 0.9999), cut=st.booleans())
def test_a_backup_that_is_cut_off_or_has_one_wrong_byte_changes_nothing(used, share, cut):
    folder, backup, before = used
    at = int(share * len(backup))
    damaged = backup[:at] if cut else backup[:at] + bytes([backup[at] ^ 1]) + backup[at + 1 :]
    with pytest.raises(SensorError, match="not a whole backup"):
        restore_backup(io.BytesIO(damaged), folder, NO_MODELS)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["photos/cat.jpg", f"{TOP}/../../cat.jpg", f"{TOP}/cat.jpg"])
def test_another_archive_is_refused(tmp_path, name):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo(name))
    with pytest.raises(SensorError, match="not a whole backup"):
        restore_backup(io.BytesIO(file.getvalue()), tmp_path / "data", NO_MODELS)
    assert contents(tmp_path) == {}


def test_a_newer_format_a_folder_in_use_and_a_folder_of_other_things_are_refused(used, tmp_path, monkeypatch):
    folder, backup, before = used
    with claim(folder), pytest.raises(SensorError, match="another action-sensor is using"):
        restore_backup(io.BytesIO(backup), folder, NO_MODELS)
    (tmp_path / "letter.txt").touch()
    with pytest.raises(SensorError, match=r"letter\.txt but no journal"):
        restore_backup(io.BytesIO(backup), tmp_path, NO_MODELS)
    monkeypatch.setattr(schema, "VERSION", schema.VERSION - 1)
    with pytest.raises(SensorError, match="upgrade"):
        restore_backup(io.BytesIO(backup), folder, NO_MODELS)
    assert contents(folder) == before


def test_a_backup_replaces_only_another_backup(used, tmp_path):
    folder, backup, _ = used
    (settings := tmp_path / "sensor.toml").write_text("actions = []")
    assert "is not a backup" in error_line("backup", settings, "--data-dir", folder)
    assert "is in the data folder" in error_line("backup", folder / "copy", "--data-dir", folder)
    (old := tmp_path / "old.tar.gz").write_bytes(backup)
    assert "no journal" in error_line("backup", old, "--data-dir", tmp_path / "mistyped")
    assert (settings.read_text(), old.read_bytes()) == ("actions = []", backup)
    assert run_command("backup", old, "--data-dir", folder).returncode == 0


@pytest.mark.parametrize("released", ["format1", "format2"])
def test_a_released_folder_comes_back_whole_under_a_new_id(released, tmp_path):
    with tarfile.open(Path(__file__).with_name(released) / "folder.tar.xz") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    old = next((tmp_path / "old").rglob(schema.FILE_NAME)).parent
    restore_backup(io.BytesIO(backup_of(old)), new := tmp_path / "new", NO_MODELS)
    assert contents(new / "media") == contents(old / "media") != {}
    with opened(old) as original, opened(new) as restored:
        stored = original.after(0, 10_000).events
        assert stored and restored.after(0, 10_000).events == stored and restored.id != original.id
