// Past proposals, ranked for a phrase or by their likeness to something stored.

import { link } from "./address.js";
import { coalesced, get, url } from "./api.js";
import { likeLink, matchCard, partOf } from "./cards.js";
import { byId, element, note, setText } from "./dom.js";
import { exampleButton, thumbnail } from "./examples.js";
import { filterParameters, filters, selection } from "./filters.js";
import { counted, percent } from "./format.js";
import { play } from "./player.js";

const LIMIT = 48;

const input = byId("search-text");
const chosen = new Set(); // as examples
let text = "";
let like = null; // the id of what the results should look like, in place of a phrase
let tiles = [];

/** A score just over the threshold is more often wrong than right. Strong is halfway from there to certain. */
const grade = (match, threshold) => (match >= (1 + threshold) / 2 ? "Strong" : match >= threshold ? "Weak" : "Unlikely");

function verdict(results, threshold) {
  const none = `No ${like ? "other " : ""}event has been stored that matches the filters.`;
  if (!results.length) return note("Nothing to search", none);
  if (like) {
    const original = thumbnail(url(`examples/${encodeURIComponent(like.split("/").at(-1))}/picture`));
    return element("p", { className: "hint original" }, original, "The most alike come first, and each actor once.");
  }
  const tally = (wanted) => {
    const count = results.filter(({ match }) => grade(match, threshold) === wanted).length;
    const more = count && results.length === LIMIT && grade(results.at(-1).match, threshold) === wanted;
    return `${more ? "at least " : ""}${count || "no"} ${wanted.toLowerCase()} ${count > 1 ? "matches" : "match"}`;
  };
  const found = `Found ${tally("Strong")} and ${tally("Weak")}, best first. A phrase fires from ${percent(threshold)}.`;
  const weak = `Nothing reaches ${percent(threshold)}, from where a phrase fires. These come closest.`;
  return element("p", { className: "hint" }, results[0].match >= threshold ? found : weak);
}

function offerToWatch() {
  const [button, ids] = [byId("watch-for"), [...chosen]];
  button.hidden = Boolean(like);
  button.href = link("phrases", { add: text, examples: ids.join(",") });
  button.classList.toggle("primary", ids.length > 0);
  setText(button, ids.length ? `Watch for it with ${counted(ids.length, "example")}` : "Watch for this phrase");
}

const moreLike = (result) => likeLink(partOf(result, result.match_actor));

function likeTile(result) {
  const node = matchCard(result, play);
  setText(node.querySelector(".match"), `${percent(result.match)} alike`);
  node.append(moreLike(result));
  return { node, showChoice() {} };
}

function tile(result, threshold) {
  const [node, word, id] = [matchCard(result, play), grade(result.match, threshold), result.example];
  const { button, show } = exampleButton(() => {
    if (!chosen.delete(id)) chosen.add(id);
    showChoices();
  });
  node.className = { Strong: "", Weak: "doubtful", Unlikely: "weak" }[word];
  setText(node.querySelector(".match"), `${word} · ${percent(result.match)}`);
  node.append(element("div", { className: "choices" }, button, moreLike(result)));
  return { node, showChoice: () => show(chosen.has(id)) };
}

function showChoices() {
  for (const each of tiles) each.showChoice();
  offerToWatch();
}

const run = coalesced(async (outdated) => {
  if (byId("search").hidden) return;
  byId("results").replaceChildren();
  if (!text && !like) return byId("search-note").replaceChildren(note("Type a phrase in the search box"));
  byId("search-note").replaceChildren(note("Searching", like ? "" : "A new phrase takes a few seconds.", "busy"));
  try {
    const sought = like ? { like } : { q: text };
    const { results, threshold } = await get("search", { ...selection(), action: null, ...sought, limit: LIMIT });
    if (outdated()) return;
    tiles = results.map((result) => (like ? likeTile(result) : tile(result, threshold)));
    showChoices();
    byId("results").replaceChildren(...tiles.map(({ node }) => node));
    byId("search-note").replaceChildren(verdict(results, threshold));
  } catch (error) {
    if (outdated()) return;
    byId("search-note").replaceChildren(note("The search failed", error.message, "failed"));
  }
});

export function showSearch(parameters) {
  if (text !== parameters.get("q")) chosen.clear();
  input.value = text = parameters.get("q") ?? "";
  like = text ? null : parameters.get("like");
  setText(byId("search-title"), like ? "More like this" : `Results for “${text}”`);
  offerToWatch();
  run();
}

byId("search-form").onsubmit = (event) => {
  event.preventDefault();
  if (!input.value.trim()) return;
  const hash = link("search", { q: input.value.trim(), ...filterParameters(), action: null });
  if (location.hash === hash) run();
  else location.hash = hash;
};
filters.addEventListener("change", run);
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, select, dialog")) return;
  event.preventDefault();
  input.select();
  input.focus();
});
