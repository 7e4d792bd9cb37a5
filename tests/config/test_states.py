import pytest

from sensor.config.loading import load_settings
from sensor.core.errors import InputError


def load(folder, values, name="door", zone="door"):
    (file := folder / "sensor.toml").write_text(f"""
        actions = []
        cameras.garage.zones.door = [[0, 0], [1, 0], [1, 1]]
        [cameras.garage.states."{name}"]
        zone = "{zone}"
        values = {{ {values} }}""")
    return load_settings(file, environment={})


def test_pictures_are_found_beside_the_settings_whatever_their_value_is_called(tmp_path):
    settings = load(tmp_path, 'source = "a.JPG", examples = ["b/c.png", " a  closed door"], key_file = []')
    assert settings.cameras["garage"].states["door"].values == {
        "source": (str(tmp_path / "a.JPG"),),
        "examples": (str(tmp_path / "b" / "c.png"), "a closed door"),
        "key_file": (),
    }
    assert settings.needs_labeler() and not settings.has_phrases()


@pytest.mark.parametrize(
    ("values", "more", "cause"),
    [
        ("open = []", {"name": "View"}, "'view' is reserved"),
        ("open = []", {"name": "a:b"}, "no colon"),
        ("open = []", {"zone": "gate"}, "no zone 'gate'"),
        ("Unknown = []", {}, "'unknown' is reserved"),
        ("open = [], Open = []", {}, "a value 'Open' already"),
        ("", {}, "1 to 8 values"),
        ('open = ["a.jpg"], closed = ["a.jpg"]', {}, "the same picture or phrase"),
        ('open = ["open.heic"]', {}, "save it as JPEG or PNG"),
        ('free = ["no car"]', {}, "negation"),
        ('open = ["taught:../a"]', {}, "the id of a picture"),
        ("open = [1]", {}, "write it as text"),
        (f"open = {[f'{number}.jpg' for number in range(49)]}", {}, "limit for a state is 48"),
    ],
)
def test_mistakes_are_explained(tmp_path, values, more, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, values, **more)
