// A snapshot with a few words, which plays its clip.

import { element } from "./dom.js";
import { percent, span } from "./format.js";
import { snapshot } from "./picture.js";

export const chip = (text, kind = "") => element("span", { className: `chip ${kind}` }, text);

export const zoneChips = (zones) => zones.map((zone) => chip(zone, "zone"));

export function cardContent(proposal, action, facts, chips) {
  const title = element("strong", { className: action ? "" : "unnamed" }, action ?? "Activity");
  const lines = [
    element("span", { className: "facts" }, facts),
    element("span", { className: "chips" }, ...chips.filter(Boolean)),
  ];
  return [snapshot(proposal), element("span", { className: "words" }, title, ...lines)];
}

export function card(onclick, content = []) {
  return element("li", {}, element("button", { className: "card", onclick }, ...content));
}

/** For a result of a search. */
export function matchCard(result, play) {
  const chips = [chip(`${percent(result.match)} match`, "match"), ...zoneChips(result.zones)];
  return card(() => play(result), cardContent(result, result.action, `${result.camera} · ${span(result)}`, chips));
}

export const scoreOf = (proposal) => proposal.labels.find((label) => label.name === proposal.action)?.score;
