from itertools import permutations

import pytest

from sensor.config.loading import load_settings
from sensor.core.errors import InputError


@pytest.fixture
def load(tmp_path):
    def load(text="", flags=None, sources=(), encoding="utf-8", **variables):
        (path := tmp_path / "sensor.toml").write_text(text, encoding=encoding)
        environment = {f"ACTION_SENSOR_{name}": value for name, value in variables.items()}
        return load_settings(path, flags, sources, environment=environment)

    return load


def test_flags_beat_the_environment_which_beats_the_file(load):
    settings = load(
        'name = "a"\nstride = 4\ndevice = "cuda"', {"device": "cpu", "name": None}, STRIDE="6", DEVICE="auto"
    )
    assert (settings.name, settings.stride, settings.device) == ("a", 6, "cpu")


def test_sections_merge_across_layers(load):
    settings = load(
        '[zeromq]\nkey_file = "k"\n[journal]\nmax_mb = 5', ZEROMQ__CLIENT_KEYS="a" * 40, JOURNAL__MAX_DAYS="2"
    )
    assert (settings.journal.max_mb, settings.journal.max_days, settings.zeromq.client_keys) == (5, 2, ("a" * 40,))


def test_paths_are_relative_to_the_file(load, tmp_path):
    settings = load('backbone = "my.toml"\ndata_dir = "data"\n[cameras.a]\nsource = "a.mp4"\n[cameras.b]\nsource = 0')
    assert settings.data_dir == tmp_path / "data" and settings.backbone == str(tmp_path / "my.toml")
    assert [camera.address().location for camera in settings.cameras.values()] == [str(tmp_path / "a.mp4"), "0"]


def test_a_file_may_be_named_like_an_address(load, tmp_path):
    (tmp_path / "12:30@door.mp4").touch()
    assert load('[cameras.a]\nsource = "12:30@door.mp4"').camera("a").address().kind == "file"


def test_settings_given_as_a_source_lead_to_the_option(load):
    with pytest.raises(InputError, match="--config"):
        load(sources=["sensor.toml"])


def test_sources_on_the_command_line_choose_the_cameras(load):
    text = '[cameras.door]\nusername = "me"\npassword = "pw"\n[cameras.other]\nsource = "0"'
    cameras = load(text, sources=["door=rtsp://cam/a?x=1", "rtsp://cam/b?y=2", "rtsp://cam/b?y=3"]).watched()
    assert list(cameras) == ["door", "cam-1", "cam-2"]
    assert cameras["door"].address().urls() == ["rtsp://me:pw@cam/a?x=1"]


def test_default_names_hold_no_path_and_do_not_depend_on_the_order(load):
    wanted = {"nvr-7441-1": "rtsps://nvr:7441/Abc", "nvr-7441-2": "rtsps://nvr:7441/Xyz", "cam-2": "rtsp://cam/T0KEN"}
    for sources in permutations([*wanted.values(), "cam=rtsp://other/"]):
        cameras = load(sources=sources).cameras
        assert {name: cameras[name].address().location for name in cameras} == wanted | {"cam": "rtsp://other/"}


def test_an_address_without_its_scheme_is_not_repeated_as_a_name(load):
    with pytest.raises(InputError, match=r"^'cam.local/…' cannot name"):
        load(sources=["cam.local/T0KEN?channel=1"])


def test_a_decoder_that_cannot_work_is_refused_with_those_that_can(load):
    with pytest.raises(InputError, match="'software' or 'cuda'"):
        load('[cameras.a]\ndecoder = "qsv"')


def test_a_file_saved_by_notepad_reads_the_same(load):
    assert load('name = "é"\r\n', encoding="utf-8-sig").name == "é"
    with pytest.raises(InputError, match="not UTF-8"):
        load('name = "a"', encoding="utf-16")


@pytest.mark.parametrize("name", ["Tu\u0308r", "दरवाज़ा", "ประตู"])
def test_a_name_may_have_combining_marks(name, load):
    assert list(load(f'[cameras."{name}"]\nsource = "0"').cameras) == [name]


def test_the_papers_preset_yields_to_single_choices(load):
    settings = load('preset = "papers"', {"backbone": "c3d"})
    assert (settings.backbone, settings.proposer, settings.labeler) == ("c3d", "paper", "objects2action")
    assert settings.objects2action.power == 1


@pytest.mark.parametrize(
    ("text", "variables", "message"),
    [
        ("strid = 4", {}, "sensor.toml: unknown setting 'strid'; did you mean 'stride'"),
        ("[journal]\nstride = 4", {}, "belong above the first"),
        ('[cameras.a]\nurl = "rtsp://cam/a"', {}, "'cameras.a.url'; this section takes: title, source, username"),
        ('[mqtt]\nurl = "mqtt://broker"\nport = 1883', {}, "'mqtt.port'; this section takes: url"),
        ('[MQTT]\nurl = "mqtt://broker"', {}, "did you mean 'mqtt'"),
        ('actions = [{ name = "waving", treshold = 0.2 }]', {}, "did you mean 'threshold'"),
        ("[cameras.a]\npassword = 123456", {}, "cameras.a.password: write it as text, in quotes"),
        ('[cameras]\ndoor = "rtsp://admin:hunter2@cam/a"', {}, r"sensor.toml: cameras: .*\[cameras.NAME\]"),
        ('[webhooks]\nurl = "http://hook/hunter2"', {}, r"\[webhooks.NAME\]"),
        ("stride = 0", {}, "sensor.toml: stride: .* at least 1"),
        ("stride = ", {}, "not valid TOML.*line 1|not valid TOML.*end of document"),
        ("", {"DEVICE": "gpu"}, "ACTION_SENSOR_DEVICE: device: .*'cuda'"),
        ("", {"DEVISE": "cpu"}, "did you mean 'device'"),
        ('[cameras."a/b"]\nsource = "0"', {}, "camera's name"),
        ('[[cameras]]\nsource = "0"', {}, r"\[cameras.NAME\]"),
        ('[cameras.a]\npasword = "hunter2"', {}, "did you mean 'password'"),
        ('[cameras.a]\npassword_file = "absent"', {}, "cannot read .*absent"),
        ('[cameras.a]\nsource = "rtsp://cam/a"\npassword = "hunter2"', {}, "camera a: .*needs a user"),
        ('[cameras.a]\nsource = "admin:hunter2@cam/a"', {}, "camera a: .*rtsp://"),
        ('[zeromq]\nkey_file = "k"', {}, "go together"),
    ],
)
def test_a_mistake_is_one_line_that_names_it(text, variables, message, load):
    with pytest.raises(InputError, match=message) as refusal:
        load(text, **variables)
    assert "\n" not in str(refusal.value) and "hunter2" not in str(refusal.value)
