// Past proposals, ranked for a phrase.

import { link } from "./address.js";
import { coalesced, get } from "./api.js";
import { matchCard } from "./cards.js";
import { byId, element, note, setText } from "./dom.js";
import { filterParameters, filters, selection } from "./filters.js";
import { counted } from "./format.js";
import { play } from "./player.js";

const LIMIT = 48;

const input = byId("search-text");
let text = "";

function verdict(results, threshold) {
  if (!results.length) return note("Nothing to search", "No event has been stored that matches the filters.");
  const good = results.filter((result) => result.match >= threshold).length;
  const found = `${good === LIMIT ? "At least " : ""}${counted(good, "good result")}, best first.`;
  return element("p", { className: "hint" }, good ? found : "The closest first. None is clear enough to have fired.");
}

const run = coalesced(async (outdated) => {
  if (byId("search").hidden) return;
  byId("results").replaceChildren();
  byId("search-note").replaceChildren(note("Searching", "A new phrase takes a few seconds.", "busy"));
  try {
    const { results, threshold } = await get("search", { ...selection(), action: null, q: text, limit: LIMIT });
    if (outdated()) return;
    const cards = results.map((result) => matchCard(result, play));
    const isWeak = (index) => results[0].match >= threshold && results[index].match < threshold;
    cards.forEach((card, index) => card.classList.toggle("weak", isWeak(index)));
    byId("results").replaceChildren(...cards);
    byId("search-note").replaceChildren(verdict(results, threshold));
  } catch (error) {
    byId("search-note").replaceChildren(note("The search failed", error.message, "failed"));
  }
});

export function showSearch(parameters) {
  input.value = text = parameters.get("q") ?? "";
  setText(byId("search-title"), `Results for “${text}”`);
  byId("watch-for").href = `#phrases?${new URLSearchParams({ add: text })}`;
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
