"""Chooses the proposal that stands for an episode: that with the most notable phrase, so no fall is hidden."""

from collections.abc import Iterable
from dataclasses import replace

from sensor.config.names import plain
from sensor.core.events import EventMap
from sensor.outputs.status import Host
from sensor.storage.past import Past, Selection
from sensor.storage.past_episodes import latest_of, tally
from sensor.web.proposals import actions_in, is_chosen, proposals_in

COVER_EVENTS = 60  # an episode may last all day, so only this many of its events are read at a place
MARGIN, CUT_SHARE = 0.01, 0.5  # an actor at the picture's edge is not shown whole, so that counts for less


class Covers:
    """Chooses the covers for one request."""

    def __init__(self, host: Host, past: Past, chosen: Selection) -> None:
        self._past, self._journal, self._chosen = past, host.journal, chosen
        self._ruled = {plain(phrase) for rule in host.settings.rules.values() for phrase in rule.actions}
        self._tag = "withheld" if chosen.withheld else "action"
        self._everywhere = tally(past, "", self._tag)

    def before(self, episode: str, seq: int) -> list[EventMap]:
        return proposals_in(self._past.episode_up_to(episode, seq, COVER_EVENTS), self._past, self._journal)

    def candidates(self, episode: str, seq: int) -> list[EventMap]:
        """Returns the proposals shortly before `seq`, or those before a more notable phrase if there is one."""
        proposals = self.before(episode, seq)
        if not proposals or self._chosen.action is not None:
            return proposals
        so_far = self._merit(self.best_of(proposals))[1]
        for phrase in sorted(tally(self._past, episode, self._tag), key=self._notability, reverse=True):
            if self._notability(phrase) <= so_far:
                break
            if moment := latest_of(self._past, episode, replace(self._chosen, action=phrase)):
                return self.before(episode, moment.seq)
        return proposals

    def best_of(self, proposals: Iterable[EventMap]) -> EventMap:
        return max(reversed(list(proposals)), key=self._merit)

    def headline(self, proposal: EventMap) -> EventMap | None:
        """Returns the action, named or withheld, for which this proposal was chosen."""
        named = proposal.get("withheld", []) if self._chosen.withheld else actions_in(proposal)
        sought = (action for action in named if self._chosen.action in (None, action["name"]))
        return max(sought, key=lambda action: (self._notability(action["name"]), action["score"]), default=None)

    def _notability(self, phrase: str) -> tuple[int, int]:
        """Ranks a phrase: first come those that a rule waits for, and then those that are rare in the journal."""
        return 1 + (plain(phrase) in self._ruled), -self._everywhere[phrase]

    def _merit(self, proposal: EventMap) -> tuple[bool, tuple[int, int], bool, float]:
        headline = self.headline(proposal)
        notability, score = (self._notability(headline["name"]), headline["score"]) if headline else ((0, 0), 1.0)
        seconds = (proposal.get("end") or proposal["at"]) - proposal["start"]  # a brief one shows someone leaving
        box = (headline or proposal).get("box") or ()
        seconds *= CUT_SHARE if box and not MARGIN < min(box) <= max(box) < 1 - MARGIN else 1
        return is_chosen(proposal, self._chosen), notability, proposal["type"] == "labeled", score**2 * seconds
