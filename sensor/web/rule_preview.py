"""Serves the alerts that a rule would have raised in the last days."""

import time
from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Body
from msgspec.structs import replace

from sensor.config.rules import RuleSettings
from sensor.core.errors import InputError
from sensor.core.events import AlertEvent, EventMap, Gone
from sensor.outputs.status import Host
from sensor.rules.references import fault_in
from sensor.scene.objects import comparison_id
from sensor.storage.media import MediaFolder
from sensor.storage.past import Past, Selection, reading
from sensor.storage.past_episodes import latest_of_episodes
from sensor.web.actors import Actors, BriefEntry
from sensor.web.helper_process import HelperProcess
from sensor.web.media import portrait_url
from sensor.web.previewer import preview_rule
from sensor.web.proposals import ProposalEntry, proposals_in
from sensor.web.proposals import described as described_proposal
from sensor.web.rule_wording import described
from sensor.web.shapes import Like, Shape, about

SHOWN_ACTORS = 6
CAUSE_SECONDS = 10.0  # activity that ended longer before an alert began did not bring it about


class PreviewedAlert(Shape):
    camera: str
    text: str
    zones: list[str]
    action: str | None
    start_utc: float | None
    fired_utc: float
    end_utc: float | None
    actors: list[BriefEntry]
    proposal: Annotated[ProposalEntry | None, about("For an alert about no actor, the one in which it began")]
    before_and_after: Annotated[str | None, about("For an alert about a thing, the address of a picture of its place")]


class RulePreview(Shape):
    text: Annotated[str, about("The rule in words")]
    since: float
    until: float
    actor_count: int
    count: Annotated[int, about("Of the alerts that it would have raised")]
    alerts: Annotated[list[Annotated[dict[str, Any], Like(PreviewedAlert)]], about("The latest 24")]
    never_named: Annotated[list[str], about("Those of its `actions` that were not named in that time")]
    never_ruled_out: Annotated[list[str], about("Those of its `not_actions` that were ruled out for no actor")]


def routes(host: Host, helper: HelperProcess) -> APIRouter:
    router, folder = APIRouter(), host.settings.data_folder()
    media = MediaFolder(folder)

    def cause(past: Past, alert: AlertEvent) -> EventMap | None:
        """Returns the proposal in which an alert's condition began, such as the last person leaving."""
        start = alert.start_utc
        if not isinstance(start, float):
            return None
        chosen = Selection(alert.camera, since=start - CAUSE_SECONDS, until=start + 1)
        events = past.numbered([each.seq for each in latest_of_episodes(past, chosen, None, 1)])
        return next((described_proposal(each, media) for each in proposals_in(events, past, host.journal)), None)

    def comparison(rule: RuleSettings, alert: AlertEvent) -> str | None:
        """Returns the address of a thing's place before and after."""
        return alert.object and rule.object and portrait_url(media, comparison_id(alert.object, rule.object))

    @router.post("/rules/preview")
    def preview(body: Annotated[dict[str, Any], Body(), Like(RuleSettings)]) -> RulePreview:
        """Tries a rule's settings on the past, and stores nothing."""
        rule, settings, now = RuleSettings.checked(body, "the rule"), host.settings, time.time()
        if fault := fault_in(rule, settings):
            raise InputError(fault)
        found = helper.call(preview_rule, settings, rule, now, [] if rule.offline else list(_present(host, now)))
        with reading(folder, host.journal) as past:
            actors = Actors(host, past, media)
            alerts = [
                _entry(alert, end, actors)
                | {"proposal": None if rule.offline or (alert.actors and not rule.object) else cause(past, alert)}
                | {"before_and_after": comparison(rule, alert)}
                for alert, end in found.latest
            ]
        return {
            "text": described(rule, host.settings),
            "since": round(found.since, 3),
            "until": round(now, 3),
            "actor_count": found.actor_count,
            "count": found.count,
            "alerts": alerts,
            "never_named": found.never_named,
            "never_ruled_out": found.never_ruled_out,
        }

    return router


def _present(host: Host, now: float) -> Iterator[Gone]:
    """Yields the actors in view as if they left now. No path is stored yet, so each gets a straight one."""
    for actor in host.actors():
        so_far = host.journal.unfinished.actor_so_far(actor.actor)
        if so_far and isinstance(so_far.start_utc, float):
            at = so_far.start + now - so_far.start_utc
            yield replace(so_far, at=at, at_utc=now, end=at, path=[so_far.path[0], [at, *actor.box]])


def _entry(alert: AlertEvent, end: float | None, actors: Actors) -> dict[str, Any]:
    return {
        **{key: getattr(alert, key) for key in ("camera", "text", "zones", "action", "start_utc")},
        **{"fired_utc": alert.at, "end_utc": end, "actors": actors.briefly(alert.actors[:SHOWN_ACTORS])},
    }
