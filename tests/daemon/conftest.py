import pytest


@pytest.fixture
def motion_only(store, no_phrases, monkeypatch):
    """For tests that are not about actors or names."""
    monkeypatch.setenv("ACTION_SENSOR_DETECTOR", "none")
