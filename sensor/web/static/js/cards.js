// A snapshot with a few words, which plays its clip.

import { link } from "./address.js";
import { origin } from "./camera_titles.js";
import { element } from "./dom.js";
import { percent, span, who } from "./format.js";
import { snapshot } from "./picture.js";

export const chip = (text, kind = "") => element("span", { className: `chip ${kind}`, title: text }, text);

export const zoneChips = (zones) => zones.map((zone) => chip(zone, "zone"));

/** Each phrase once, with whoever showed it best. */
export const distinct = (actions) =>
  actions.filter((action, index) => actions.findIndex((other) => other.name === action.name) === index);

/** An actor's snapshot over its kind. */
export function portrait(actor, caption = who(actor)) {
  const holder = element("span", { className: "face" });
  // The file is replaced by better ones until the actor is gone.
  const src = `${actor.snapshot}?${actor.present ? Date.now() : "gone"}`;
  const onerror = () => holder.replaceChildren();
  if (actor.snapshot) holder.append(element("img", { loading: "lazy", alt: "", src, onerror }));
  const title = [caption, ...(actor.actions ?? []).map((action) => action.name)].join(" · ");
  return element("span", { className: "portrait", title }, holder, element("span", {}, caption));
}

export const whereAndWhen = (proposal) => [origin(proposal), ` · ${span(proposal)}`];

export function cardContent(proposal, { action = proposal.action, box, facts, chips, portraits = [] }) {
  const title = element("strong", { className: action ? "" : "unnamed" }, action ?? "Activity");
  const lines = [
    element("span", { className: "facts" }, ...facts),
    element("span", { className: "chips" }, ...chips),
    portraits.length > 0 && element("span", { className: "portraits" }, ...portraits),
  ];
  return [snapshot(proposal, box), element("span", { className: "words" }, title, ...lines)];
}

/** Those with a `clip`, as the address has it, are the ones that the player steps through. */
export function card(onclick, content = [], clip = null) {
  return element("li", {}, element("button", { className: "card", onclick, clip }, ...content));
}

/** For beneath a card. `like` is the id of an alert, actor, proposal or episode, or PROPOSAL/ACTOR. */
export const likeLink = (like) =>
  element("a", { className: "button small quiet like", href: link("search", { like }) }, "More like this");

/** Names a proposal, or one of its actors, for `likeLink`. */
export const partOf = ({ id }, actor) => (actor ? `${id}/${actor}` : id);

export const clipOf = ({ episode, id, seq }) => ({ episode, proposal: id, around: seq });

export const withheldChip = (name) =>
  Object.assign(chip(`withheld: ${name}`, "doubt"), { title: `“${name}” looked like one that was marked wrong` });

/** For a result of a search. Its box is on whoever matched, who need not be the one that named it. */
export function matchCard(result, play) {
  const chips = [chip(`${percent(result.match)} match`, "match"), ...zoneChips(result.zones)];
  chips.push(...distinct(result.withheld).map(({ name }) => withheldChip(name)));
  const box = result.match_box ?? (result.actions[0]?.actor ? null : result.box);
  const portraits = result.match_snapshot ? [portrait({ snapshot: result.match_snapshot }, "match")] : [];
  const facts = whereAndWhen(result);
  return card(() => play(result), cardContent(result, { box, facts, chips, portraits }), clipOf(result));
}
