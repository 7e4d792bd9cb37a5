import logging

import pytest

from tests.support.assistant import AssistantServer


@pytest.fixture
def server(caplog):
    """Fails the test if the key is logged."""
    caplog.set_level(logging.DEBUG, "sensor")
    with AssistantServer() as server:
        yield server
    assert "T0KEN" not in "".join(record.getMessage() for record in caplog.get_records("call"))
