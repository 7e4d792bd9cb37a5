// Which past events a phrase would have fired on, as its threshold moves.

import { coalesced, get } from "./api.js";
import { matchCard } from "./cards.js";
import { arrange, byId, element, note, setText } from "./dom.js";
import { exampleButton, examples } from "./examples.js";
import { counted, percent } from "./format.js";
import { live } from "./live.js";
import { play } from "./player.js";

const LIMIT = 300;
const REFRESH = 10_000; // after a new event
const BEST = 4; // cards of the clearest cases
const NEAR = 8; // cards on each side of the threshold, where the choice is made

const slider = byId("threshold");
let question = null;
let results = null;
let own = null; // the phrase's own threshold
let usual = null;
let otherCameras = [];
let timer = null;
let tiles = new Map(); // by proposal, so that a refresh keeps the focus

/** Those that do not use this list of phrases. */
export function leaveOut(cameras) {
  otherCameras = cameras;
  render();
}

export const chosenThreshold = () => own;

export function setThreshold(threshold) {
  own = threshold;
  render();
}

/** Null clears it. Until the answer comes, cards stay only if the words are the same. */
export function preview(wanted) {
  const words = (asked) => JSON.stringify({ ...asked, example: null });
  const isAsked = JSON.stringify(wanted) === JSON.stringify(question);
  if (words(wanted) !== words(question)) results = null;
  question = wanted;
  render();
  if (!isAsked || !wanted) renewPreview();
}

function tile(result) {
  const { example } = result;
  const node = matchCard(result, play);
  const { button, show } = exampleButton(() => examples.toggle(example));
  node.append(button);
  return { node, showChoice: () => show(examples.list.includes(example)) };
}

export const renewPreview = coalesced(async (outdated) => {
  const show = (node) => byId("preview-note").replaceChildren(node);
  clearTimeout(timer);
  timer = null;
  if (!question)
    return show(note("Try it on the past first", "Type a phrase to see which events it would have fired on."));
  if (byId("phrases").hidden) return;
  if (!results) show(note("Looking through the past", "A new phrase takes a few seconds.", "busy"));
  byId("preview").ariaBusy = "true";
  const answer = await get("search", { ...question, every: true, limit: LIMIT }).catch((error) => error);
  byId("preview").ariaBusy = null;
  if (outdated()) return;
  results = answer.results ?? null;
  usual = answer.threshold ?? usual;
  const key = (result) => `${result.example} ${result.match_box}`;
  tiles = new Map(results?.map((result) => [key(result), tiles.get(key(result)) ?? tile(result)]));
  results = results?.map((result) => ({ ...result, ...tiles.get(key(result)) }));
  render();
  if (!results) show(note("No preview", answer.message, "failed"));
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

  const ranked = results.filter((result) => !otherCameras.includes(result.camera));
  const fired = ranked.filter((result) => result.match >= threshold);
  const edge = fired.length;
  const visible = ranked.filter((_, index) => index < BEST || (index >= edge - NEAR && index < edge + NEAR));
  for (const result of visible) {
    const verdict = fired.includes(result) ? "Fires" : "Silent";
    result.showChoice();
    result.node.className = verdict === "Fires" ? "fires" : "weak";
    setText(result.node.querySelector(".match"), `${verdict} · ${percent(result.match)}`);
  }
  arrange(
    byId("preview"),
    visible.map((result) => result.node),
  );
  const mayBeMore = results.length === LIMIT && results.at(-1).match >= threshold;
  const count = `Would have fired on ${mayBeMore ? "at least " : ""}${counted(fired.length, "past event")}.`;
  const rest = visible.length < ranked.length ? " Shown are the clearest, and those nearest the threshold." : "";
  byId("preview-note").replaceChildren(
    ranked.length
      ? element("p", { className: "verdict" }, element("strong", {}, count), rest)
      : note("No past events to try it on", "Save it with the default threshold, and come back to tune it."),
  );
}

live.addEventListener("event", ({ detail }) => {
  if (question && detail.type === "labeled") timer ??= setTimeout(renewPreview, results?.length ? REFRESH : 0);
});
live.addEventListener("connected", renewPreview);
slider.oninput = () => setThreshold(slider.valueAsNumber);
byId("threshold-default").onclick = () => {
  setThreshold(null);
  slider.focus();
};
