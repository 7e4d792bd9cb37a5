import pytest

from sensor.config.loading import load_settings
from sensor.core.errors import InputError


def camera(sources=(), **own):
    own = {"source": "rtsp://admin:hunter2@cam/small"} | own
    return load_settings(flags={"cameras": {"door": own}}, sources=sources, environment={}).cameras["door"]


@pytest.mark.parametrize(
    ("main", "url"),
    [
        ("rtsp://CAM:8554/main", "rtsp://admin:hunter2@CAM:8554/main"),
        ("rtsp://other:word@cam/main", "rtsp://other:word@cam/main"),
        ("rtsp://recorder/main", "rtsp://recorder/main"),
    ],
)
def test_the_main_stream_shares_the_login_only_on_the_same_host(main, url):
    assert camera(record_source=main).record_address().urls() == [url]


def test_its_password_and_path_are_never_shown():
    settings = camera(record_source="rtsp://me:hunter3@cam/token")
    shown = f"{settings!r} {settings.model_dump_json()} {settings.record_address()!r}"
    assert "hunter" not in shown and "token" not in shown


@pytest.mark.parametrize("main", ["rtsp:/me:hunter3@cam/main", "main.mp4", "0", "push://", "ftp://me:hunter3@cam/"])
def test_only_the_address_of_a_stream_is_taken(main):
    with pytest.raises(InputError, match="camera door: record_source") as refusal:
        camera(record_source=main)
    assert "hunter" not in str(refusal.value)


def test_a_recording_can_stand_in_for_a_camera_that_has_a_main_stream():
    assert camera(["door=monday.mp4"], record_source="rtsp://cam/main").record_address() is None
