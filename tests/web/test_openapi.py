"""The description of the API, and schemathesis's requests made from it.

`EXAMPLES=200 SEED=2 pytest tests/web/test_openapi.py` searches further. Every other test of the API checks its answers
against the description too, in described.py.
"""

import json
import os
import socket
import subprocess
import sys
import time

from sensor.core.events import from_map
from sensor.web import search
from sensor.web.helper_process import HelperProcess
from sensor.web.searcher import Ranking
from tests.web.described import description
from tests.web.stage import SETTINGS
from tests.web.test_downloads import record
from tests.web.test_editing import TRIANGLE, restart

# Add a request only if it cannot make the sensor connect to anything. So none here adds, changes, tries or finds a
# camera or a destination, or sends a message or a question. The live stream is left out because it never ends.
FUZZED = """
    get_healthz get_readyz get_metrics get_state get_names get_timeline get_review get_search get_assistant
    get_episodes get_episodes_episode get_episodes_episode_clip get_episodes_episode_clips_milliseconds
    get_episodes_episode_snapshots_proposal get_actors get_actors_actor get_actors_actor_snapshot get_paths
    get_counts get_counts_csv get_counts_cameras get_counts_map get_events_form get_alerts_form
    get_alerts get_alerts_alert get_alerts_alert_picture get_alerts_alert_clip
    patch_alerts_alert post_alerts_seen post_alerts_unseen
    get_marks get_marks_records get_marks_mark_picture post_marks post_marks_preview delete_marks_mark
    get_phrases put_phrases delete_phrases get_examples_event_picture
    get_cameras get_cameras_camera_picture put_cameras_camera_title delete_cameras_camera
    get_cameras_camera_zones put_cameras_camera_zones delete_cameras_camera_zones
    get_cameras_camera_states post_cameras_camera_states delete_cameras_camera_states put_cameras_camera_states_zone
    post_cameras_camera_states_values post_cameras_camera_states_examples get_cameras_camera_states_picture
    get_rules get_rules_name put_rules_name delete_rules_name post_rules_preview
    post_rules_name_restore post_rules_name_arm post_rules_name_disarm post_rules_name_snooze
"""
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
GATE = f'zones.gate = {TRIANGLE}\nstates.gate = {{ zone = "gate", values = {{ open = ["a gap"], shut = ["a gate"] }} }}'


def operations():
    return [(path, method, each) for path, own in description()["paths"].items() for method, each in own.items()]


def test_the_console_serves_it_to_those_with_the_token(exposed):
    assert exposed.web.get("/openapi.json").status_code == 401
    served = exposed.web.get("/openapi.json", headers={"Authorization": f"Bearer {exposed.token}"})
    assert served.json() == description()


def test_every_request_has_a_summary_a_name_of_its_own_and_a_typed_answer():
    assert len({each["operationId"] for *_, each in operations()}) == len(operations()) > 60
    for path, method, operation in operations():
        assert operation["summary"].endswith("."), f"{method} {path} needs a docstring"
        for part in (operation["responses"]["200"], operation.get("requestBody")):
            schema = json.dumps(part["content"].get("application/json", {"$ref": None})) if part else "$ref"
            assert "$ref" in schema or '"properties"' in schema, (
                f"{method} {path} needs a shape; see sensor/web/shapes.py"
            )


def with_a_past(stage):
    """Returns the values that its parameters and fields can have, since random ones would find nothing."""
    restart(stage, f"rules.r.kinds = 'person'\n{SETTINGS}{GATE}")
    actor = stage.appear(camera="yard")
    proposal = stage.proposal("walking", "yard", actions=[("walking", actor)], zones=["gate"])
    alert = stage.alert(time.time(), camera="yard", actors=[actor["actor"]], action="walking", clip=proposal["episode"])
    for event in (actor, proposal, {"actor": alert["alert"]}):
        stage.store_snapshot(event)
    record(stage, proposal["episode"], 16, 2)
    ids = {"actor": actor["actor"], "alert": alert["alert"], "episode": proposal["episode"], "proposal": proposal["id"]}
    names = {"camera": "yard", "zone": "gate", "state": "gate", "value": "open", "name": "r", "phrase": "walking"}
    return proposal, ids | names | {
        "event": proposal["id"],
        "id": proposal["id"],
        "q": "digging",
        "milliseconds": 16000,
    }


def test_no_request_made_from_it_crashes_the_sensor_or_gets_an_answer_that_it_lacks(stage, tmp_path, monkeypatch):
    proposal, values = with_a_past(stage)
    ranking, reached = Ranking([(from_map(proposal), 0.5, None, None)], 0.2), []
    # No model is loaded and no process started, so nothing gets past the guard on sockets.
    monkeypatch.setattr(HelperProcess, "call", lambda _, job, *given: ranking if job is search.rank else job(*given))
    for way in ("connect", "connect_ex", "sendto"):
        monkeypatch.setattr(socket.socket, way, lambda _, *to: reached.append(to) or sys.exit())

    paths = {}
    for path, method, operation in operations():
        if operation["operationId"] in FUZZED.split():
            paths.setdefault(path, {})[method] = operation
    assert sum(map(len, paths.values())) == len(FUZZED.split())
    (tmp_path / "fuzzed.json").write_text(json.dumps(description() | {"paths": paths}))
    config = [f"dictionaries.{name}.values = [{value!r}]" for name, value in values.items()]
    for place, share in [("path", 0.8), ("query", 0.5), ("body", 0.5)]:
        config += [
            f'parameters."{place}.{name}" = {{ dictionary = "{name}", probability = {share} }}' for name in values
        ]
    (tmp_path / "schemathesis.toml").write_text("\n".join(config))

    command = [sys.executable, "-m", "schemathesis.cli", "run", "fuzzed.json", "--url", stage.url, "--checks", CHECKS]
    command += ["--phases=fuzzing", "--max-redirects=0", "--suppress-health-check=all", "--generation-database=none"]
    command += ["--seed", os.environ.get("SEED", "1"), "--max-examples", os.environ.get("EXAMPLES", "8")]
    run = subprocess.run(command, cwd=tmp_path, env=os.environ | {"no_proxy": "*"}, capture_output=True, text=True)
    print(run.stdout, run.stderr)
    assert run.returncode == 0 and f"Tested: {len(FUZZED.split())}" in run.stdout
    assert reached == []
