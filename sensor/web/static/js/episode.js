// An episode in the player: its proposals beside the clip, its actors below, and their phrases to mark.

import { askAbout } from "./ask.js";
import { titleOf } from "./camera_titles.js";
import { card, cardContent, chip, distinct, likeLink, partOf, portrait, withheldChip, zoneChips } from "./cards.js";
import { byId, changing, element, keyedList, setText } from "./dom.js";
import { times } from "./episode_cards.js";
import { percent, span, who } from "./format.js";
import { markButtons } from "./marking.js";
import { snapshot } from "./picture.js";
import { screen, seek, streamTime } from "./screen.js";

const LEAD_IN = 1; // seconds

let onTime = null;
screen.addEventListener("time", () => byId("episode").hidden || onTime());

const endOf = (actor) => (actor.end_utc === null ? Infinity : actor.start + actor.end_utc - actor.start_utc);

function proposalContent(proposal) {
  const [best] = proposal.labels;
  const isBare = !proposal.actions.length && !proposal.withheld.length;
  const chips = [
    proposal.end === null && chip("Now", "active"),
    isBare && best && chip(`${best.name} ${percent(best.score)}`),
    ...zoneChips(proposal.zones),
  ];
  return cardContent(proposal, { facts: [span(proposal)], chips });
}

export function episodeSubject(clip, reload) {
  let episode = null;
  let current = null; // the proposal that plays
  let chosen = null; // the one that was last clicked, which the lead-in belongs to
  let around = clip.around;
  let only = {}; // the phrase that the list is narrowed to

  function proposalItem({ id }) {
    const node = card(() => choose(episode.proposals.find((each) => each.id === id)));
    node.dataset.proposal = id;
    return changing(node, (proposal) => {
      node.firstChild.replaceChildren(...proposalContent(proposal));
      while (node.children[1]) node.children[1].remove();
      node.append(markButtons(proposal.id, proposal.camera, proposal));
      if (proposal.type === "labeled") node.append(likeLink(partOf(proposal, proposal.actions[0]?.actor)));
    });
  }

  /** It plays from where the actor comes in. */
  function actorItem({ actor: id }) {
    const onclick = () => {
      const actor = episode.actors.find((each) => each.actor === id);
      const first = episode.proposals.find((proposal) => proposal.actors.includes(id)) ?? episode.cover;
      const title = element("span", { className: "facts" }, `${who(actor)} · ${span(actor)}`);
      byId("player-actor").replaceChildren(title, markButtons(id, episode.camera, actor), likeLink(id));
      choose(first, Math.max(first.start, actor.start));
      askAbout(id, `this ${who(actor).toLowerCase()}`);
    };
    const node = element("button", { onclick });
    return changing(node, (actor) => {
      node.ariaLabel = `${who(actor)}, ${span(actor)}`;
      node.replaceChildren(portrait(actor));
    });
  }

  /** A long episode is listed only in part, so this is how all its falls are found. */
  function phraseItem({ name, withheld }) {
    const onclick = () => {
      only = node.ariaPressed === "true" ? {} : { action: name, withheld };
      around = current.seq;
      reload();
    };
    const node = element("button", { className: `chip toggle ${withheld ? "doubt" : ""}`, onclick });
    function update(phrase) {
      node.ariaPressed = String(only.action === name && only.withheld === withheld);
      setText(node, withheld ? withheldChip(times(phrase)).textContent : times(phrase));
    }
    return { node, update };
  }

  const listProposals = keyedList(byId("player-proposals"), ({ id }) => id, proposalItem);
  const listActors = keyedList(byId("player-actors"), ({ actor }) => actor, actorItem);
  const listPhrases = keyedList(byId("player-phrases"), ({ name, withheld }) => `${withheld} ${name}`, phraseItem);

  function mark(proposal) {
    current = proposal;
    for (const item of byId("player-proposals").children)
      item.firstChild.ariaCurrent = String(item.dataset.proposal === proposal.id);
    const names = distinct(proposal.actions).map(({ name }) => name);
    setText(byId("player-title"), names.join(", ") || (proposal.action ?? "Activity"));
    setText(byId("player-facts"), `${proposal.analyzed ? proposal.source : titleOf(proposal.camera)} · ${span(proposal)}`);
  }

  function choose(proposal, from = proposal.start) {
    mark((chosen = proposal));
    askAbout(proposal.id, "this part");
    seek(from - LEAD_IN, proposal.end ?? Infinity);
  }

  const proposalAt = (time) => episode.proposals.findLast(({ start }) => start <= time);

  function follow() {
    const time = streamTime();
    const isLeadIn = time < chosen.start && time > chosen.start - 2 * LEAD_IN;
    const playing = isLeadIn ? chosen : (proposalAt(time) ?? current);
    if (playing.id === current.id) return;
    mark(playing);
    if (!byId("player-actor").firstChild) askAbout(playing.id, "this part");
    if (playing !== episode.proposals.at(-1) || only.action) return;
    around = playing.seq; // there may be more of a long one
    reload();
  }

  function show(latest) {
    episode = latest;
    listProposals(episode.proposals);
    listActors(episode.actors);
    const phrases = (list, withheld) => list.toReversed().map((phrase) => ({ ...phrase, withheld }));
    const isLong = only.action || episode.proposals.length > 3;
    listPhrases(isLong ? [...phrases(episode.actions, false), ...phrases(episode.withheld, true)] : []);
    const isSought = ({ id }) => id === (current?.id ?? clip.proposal);
    mark(episode.proposals.find(isSought) ?? current ?? episode.cover);
    return {
      still: () => snapshot(current),
      cast: (start, end) =>
        episode.actors.filter((each) => each.start < end && endOf(each) > start).map((each) => each.actor),
      doing: (id, time) =>
        proposalAt(time)
          ?.actions.filter(({ actor }) => actor === id)
          .map(({ name }) => name) ?? [],
    };
  }

  function begin() {
    onTime = follow;
    byId("episode").hidden = false;
    choose(current);
    byId("player-proposals").querySelector("[aria-current=true]")?.parentNode.scrollIntoView({ block: "nearest" });
  }

  return { path: `episodes/${encodeURIComponent(clip.episode)}`, parameters: () => ({ around, ...only }), show, begin };
}
