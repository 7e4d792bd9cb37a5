// Which past events a phrase would have fired on, as its threshold moves.

import { coalesced, get } from "./api.js";
import { matchCard } from "./cards.js";
import { arrange, byId, element, note, setText } from "./dom.js";
import { counted, percent } from "./format.js";
import { play } from "./player.js";

const LIMIT = 300;
const BEST = 4; // cards of the clearest cases
const NEAR = 8; // cards on each side of the threshold, where the choice is made

const slider = byId("threshold");
let question = null;
let results = null;
let own = null; // the phrase's own threshold
let usual = null;

export const chosenThreshold = () => own;

export function setThreshold(threshold) {
  own = threshold;
  render();
}

/** Null clears it. */
export function preview(wanted) {
  if (wanted && JSON.stringify(wanted) === JSON.stringify(question)) return;
  question = wanted;
  results = null;
  render();
  load();
}

const load = coalesced(async (outdated) => {
  const show = (node) => byId("preview-note").replaceChildren(node);
  if (!question) return show(note("Try it on the past first", "Type a phrase to see which events it would have fired on."));
  show(note("Looking through the past", "A new phrase takes a few seconds.", "busy"));
  try {
    const answer = await get("search", { ...question, limit: LIMIT });
    if (outdated()) return;
    usual = answer.threshold;
    results = answer.results.map((result) => ({ ...result, node: matchCard(result, play) }));
    render();
  } catch (error) {
    if (outdated()) return;
    question = null; // so that it can be asked again
    show(note("No preview", error.message, "failed"));
  }
});

function render() {
  const threshold = own ?? usual;
  slider.disabled = threshold === null;
  slider.value = threshold ?? 0;
  slider.ariaValueText = percent(threshold ?? 0);
  const shown = threshold === null ? "default" : `${percent(threshold)}${own === null ? " (default)" : ""}`;
  setText(byId("threshold-value"), shown);
  byId("threshold-default").hidden = own === null;
  if (!results) return byId("preview").replaceChildren();

  const fired = results.filter((result) => result.match >= threshold).length;
  const visible = results.filter((_, index) => index < BEST || (index >= fired - NEAR && index < fired + NEAR));
  for (const { node, match } of visible) {
    node.classList.toggle("weak", match < threshold);
    node.classList.toggle("fires", match >= threshold);
    setText(node.querySelector(".match"), `${match >= threshold ? "Fires" : "Silent"} · ${percent(match)}`);
  }
  arrange(byId("preview"), visible.map((result) => result.node));
  const count = `Would have fired on ${fired === LIMIT ? "at least " : ""}${counted(fired, "past event")}.`;
  const rest = visible.length < results.length ? " These are the clearest, and those nearest the threshold." : "";
  byId("preview-note").replaceChildren(
    results.length
      ? element("p", { className: "verdict" }, element("strong", {}, count), rest)
      : note("No past events to try it on", "Save it with the default threshold, and come back to tune it."),
  );
}

slider.oninput = () => setThreshold(slider.valueAsNumber);
byId("threshold-default").onclick = () => {
  setThreshold(null);
  slider.focus();
};
