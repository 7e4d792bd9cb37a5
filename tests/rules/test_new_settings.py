"""What becomes of waits and alerts when the settings change."""

import pytest

from tests.rules.test_scene_rules import MORNING, TILL, fired
from tests.rules.yard import Yard, settings_with


@pytest.mark.parametrize(("rule", "due"), [(TILL, 60), (TILL.replace('["person"]', '["dog"]'), 100)])
def test_a_renamed_rule_goes_on_waiting_unless_its_condition_changes_too(rule, due):
    yard, settings = Yard(TILL, MORNING), settings_with(rule)
    yard.wait(40)
    yard.stage.configure(settings.model_copy(update={"rules": {"new": settings.rules["r"]}}))
    yard.wait(100)
    assert fired(yard) == pytest.approx([due], abs=1) and yard.alerts[0].rule == "new"


def test_the_alert_of_a_removed_camera_does_not_blame_its_rule():
    yard = Yard(TILL, MORNING)
    yard.wait(70)
    (cleared,) = yard.stage.configure(settings_with(TILL).model_copy(update={"cameras": {}}))
    assert cleared.reason == "stopped"
