"""Each actor once, and more like this. The records are made up: a picture's vector is that of a sentence."""

import re

import numpy as np
import pytest

from sensor.actors.cues import Cues
from sensor.config.loading import load_settings
from sensor.core.errors import InputError
from sensor.naming import records
from sensor.naming.encoders.siglip import MOTION_WIDTH, open_scorer
from sensor.naming.observations import SubjectType, joined
from sensor.naming.search import Filter, Search
from tests.support.command import error_line, json_output, run_command
from tests.web.stage import Stage, new_id

SEEN = {
    "sitter": "a photo of a person sitting",
    "guest": "a photo of a man sitting on a chair",
    "runner": "a photo of a person running",
    "jogger": "a photo of a woman running",
}


class Past:
    """The sitter is in 12 proposals, and the guest in two of those. Others have a runner, a jogger, or nobody."""

    def __init__(self, stage):
        self.stage, self.scorer, self.episodes = stage, open_scorer(load_settings()), {}
        self.actors, self.proposals = {}, {}
        for names in [["sitter"]] * 10 + [["sitter", "guest"]] * 2:
            self.add(names)
        for name in ("sitter", "guest", "runner", "jogger"):
            if name not in self.actors:
                self.add([name], "yard" if name == "jogger" else "door")
            if name == "runner":
                self.alert = stage.alert(1e9, at=9.0, actors=[self.id(name)], action="walking")["alert"]
            stage.leave(self.actors[name], 9.0)
        self.fires = [self.store(stage.proposal(None), [("", "a photo of a fire")]) for _ in range(2)]

    def add(self, names, camera="door"):
        for name in set(names) - self.actors.keys():
            self.actors[name] = self.stage.appear(camera=camera)
        event = self.stage.proposal("walking", camera, actions=[("walking", self.actors[names[0]])])
        self.proposals[names[-1]] = self.store(event, [(self.id(name), SEEN[name]) for name in names])

    def store(self, event, subjects):
        rows = [self.row(actor, sentence, number) for actor, sentence in subjects for number in range(4)]
        with self.stage.journal._database as database:
            values = event["seq"], self.scorer.name, records.pack(joined(rows))
            database.execute("INSERT INTO embeddings VALUES (?, ?, ?)", values)
        return event

    def row(self, actor, sentence, number):
        row = np.zeros(1, self.scorer.dtype)
        row["type"], row["actor"] = SubjectType.ACTOR if actor else SubjectType.VIEW, actor
        row["number"], row["time"], row["kinds"], row["box"] = number, 2 * number, 255, (0.1, 0.2, 0.3, 0.4)
        row["cues"], meanings = Cues(), self.scorer._meanings
        vector = self.scorer.centre + 0.3 * (meanings.embed([sentence])[0] - meanings.centre)
        self.scorer.fill(row, np.pad(vector, (0, MOTION_WIDTH)))
        return row

    def id(self, name):
        return self.actors[name]["actor"]

    def names(self, actors):
        return [next((name for name in self.actors if self.id(name) == actor), None) for actor in actors]


@pytest.fixture(scope="module")
def past(store, tmp_path_factory):
    with Stage(tmp_path_factory.mktemp("past")) as stage:
        yield Past(stage)


@pytest.fixture(scope="module")
def search(past):
    return Search(past.stage.settings)


@pytest.mark.parametrize("shortlist", [0, 500])
def test_each_actor_comes_once_even_one_who_was_always_beside_a_better_match(past, search, shortlist, monkeypatch):
    monkeypatch.setattr("sensor.naming.search.SHORTLIST", shortlist)
    monkeypatch.setattr("sensor.storage.embeddings.BATCH", 5)
    hits = search.rank("sitting", limit=100)
    names = past.names(hit.actor for hit in hits)
    assert set(names[:2]) == {"sitter", "guest"} and sorted(map(str, names[2:])) == ["None", "None", "jogger", "runner"]
    assert len({hit.event.seq for hit in hits}) == len(hits)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert search.rank("sitting", limit=2) == hits[:2]


def test_every_proposal_can_be_asked_for(past):
    once, every = (past.stage.get("search", q="sitting", every=flag)["results"] for flag in (False, True))
    assert (len(once), len(every)) == (6, 16) and once[0]["match"] == every[0]["match"]


def test_more_like_an_alert_an_actor_a_proposal_or_an_episode_is_the_same_and_leaves_itself_out(past, search):
    proposal, actor = past.proposals["runner"], past.id("runner")
    for name in (past.alert, actor, actor[:8], proposal["id"], f"{proposal['id']}/{actor}", proposal["episode"]):
        names = past.names(hit.actor for hit in search.like(name))
        assert names[0] == "jogger" and len(names) == 5 and "runner" not in names
    assert "jogger" not in past.names(hit.actor for hit in search.like(actor, Filter(["door"])))


def test_more_like_one_actor_of_a_proposal_or_like_a_whole_view(past, search):
    shared = past.proposals["guest"]["id"]
    for name, other in (("guest", "sitter"), ("sitter", "guest")):
        names = past.names(hit.actor for hit in search.like(f"{shared}/{past.id(name)}"))
        assert names[0] == other and name not in names
    best = search.like(past.fires[0]["id"])[0]
    assert (best.event.id, best.actor, best.score) == (past.fires[1]["id"], None, pytest.approx(1, abs=1e-3))


def test_what_cannot_be_compared_is_refused_with_the_cause(past, search):
    newcomer = past.stage.appear(camera="yard")["actor"]
    for query, cause in [
        ({"like": new_id()}, "no stored proposal"),
        ({"like": "' OR 1 --"}, "an id is 16 digits"),
        ({"like": newcomer}, "try later"),
        ({"like": f"{past.fires[0]['id']}/{newcomer}"}, "no picture"),
        ({"like": past.alert, "q": "sitting"}, "either a phrase"),
    ]:
        response = past.stage.web.get("/api/search", params=query)
        assert response.status_code == 400 and cause in response.json()["error"]
    with pytest.raises(InputError, match="an id is 16 digits"):
        search.like("\udcff")


@pytest.mark.slow
def test_the_command_prints_an_id_to_find_more_like(past):
    folder = "--data-dir", past.stage.data_dir
    line = run_command("search", "running", "--camera", "yard", *folder).stdout
    (best,) = json_output("search", "--like", re.search(r"\[(\w+)\]$", line)[1], "--top", 1, *folder)
    assert best["match_actor"] == past.id("runner")
    assert "either" in error_line("search", *folder)


def test_each_kind_of_card_leads_to_more_like_it(page, past):
    from playwright.sync_api import expect

    def follow(holder, like):
        holder.locator(f"a[href*='{like}']", has_text="More like this").click()
        expect(page.locator("#search-title")).to_have_text("More like this")
        expect(page.locator("#player")).to_be_hidden()
        expect(page.locator("#results li").first.locator(f"a[href*='{past.id('jogger')}']")).to_be_visible()
        expect(page.locator("#results .match").first).to_contain_text("alike")

    runner, episode = past.id("runner"), past.proposals["runner"]["episode"]
    for address, holder, like in [
        ("watch?show=alerts", "#feed", past.alert),
        ("watch?show=episodes", "#feed", runner),
        (f"watch?episode={episode}", "#player-proposals", runner),
        ("search?q=running", "#results", runner),
    ]:
        page.goto(f"{past.stage.url}/#{address}")
        follow(page.locator(holder), like)
    expect(page.locator("#watch-for")).to_be_hidden()
    page.goto(f"{past.stage.url}/#watch?episode={episode}")
    page.locator("#player-actors button").click()
    follow(page.locator("#player-actor"), runner)
