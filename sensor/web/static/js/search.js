// Past proposals, ranked for a phrase.

import { link } from "./address.js";
import { coalesced, get } from "./api.js";
import { matchCard } from "./cards.js";
import { byId, element, note, setText } from "./dom.js";
import { exampleButton } from "./examples.js";
import { filterParameters, filters, selection } from "./filters.js";
import { counted, percent } from "./format.js";
import { play } from "./player.js";

const LIMIT = 48;

const input = byId("search-text");
const chosen = new Set(); // as examples
let text = "";
let tiles = [];

/** A score just over the threshold is more often wrong than right. Strong is halfway from there to certain. */
const grade = (match, threshold) => (match >= (1 + threshold) / 2 ? "Strong" : match >= threshold ? "Weak" : "Unlikely");

function verdict(results, threshold) {
  if (!results.length) return note("Nothing to search", "No event has been stored that matches the filters.");
  const tally = (wanted) => {
    const count = results.filter(({ match }) => grade(match, threshold) === wanted).length;
    const more = count && results.length === LIMIT && grade(results.at(-1).match, threshold) === wanted;
    return `${more ? "at least " : ""}${count || "no"} ${wanted.toLowerCase()} ${count > 1 ? "matches" : "match"}`;
  };
  const found = `Found ${tally("Strong")} and ${tally("Weak")}, best first. A phrase fires from ${percent(threshold)}.`;
  const none = `Nothing reaches ${percent(threshold)}, from where a phrase fires. These come closest.`;
  return element("p", { className: "hint" }, results[0].match >= threshold ? found : none);
}

function offerToWatch() {
  const [button, ids] = [byId("watch-for"), [...chosen]];
  button.href = link("phrases", { add: text, examples: ids.join(",") });
  button.classList.toggle("primary", ids.length > 0);
  setText(button, ids.length ? `Watch for it with ${counted(ids.length, "example")}` : "Watch for this phrase");
}

function tile(result, threshold) {
  const [node, word, id] = [matchCard(result, play), grade(result.match, threshold), result.example];
  const { button, show } = exampleButton(() => {
    if (!chosen.delete(id)) chosen.add(id);
    showChoices();
  });
  node.className = { Strong: "", Weak: "doubtful", Unlikely: "weak" }[word];
  setText(node.querySelector(".match"), `${word} · ${percent(result.match)}`);
  node.append(button);
  return { node, showChoice: () => show(chosen.has(id)) };
}

function showChoices() {
  for (const each of tiles) each.showChoice();
  offerToWatch();
}

const run = coalesced(async (outdated) => {
  if (byId("search").hidden) return;
  byId("results").replaceChildren();
  if (!text) return byId("search-note").replaceChildren(note("Type a phrase in the search box"));
  byId("search-note").replaceChildren(note("Searching", "A new phrase takes a few seconds.", "busy"));
  try {
    const { results, threshold } = await get("search", { ...selection(), action: null, q: text, limit: LIMIT });
    if (outdated()) return;
    tiles = results.map((result) => tile(result, threshold));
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
  setText(byId("search-title"), `Results for “${text}”`);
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
