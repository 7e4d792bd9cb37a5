// Leads a first start through camera, rule and phone to a test message. Each browser remembers how far it has come.

import { place } from "./address.js";
import { coalesced, get } from "./api.js";
import { byId, setText } from "./dom.js";
import { live } from "./live.js";

const REST = 1000;
const ADVICE = [
  "First let the sensor see something.",
  "Now say what is worth an alert.",
  "Now say where its messages go, and tick the rule.",
  "Last, check that a message arrives.",
  "That is all. The rule’s next alert goes where the test went.",
];
const steps = [...byId("guide-steps").querySelectorAll("a")];

// null while the steps are at most offered, then "begun" and "tested", or else "skipped".
const progress = () => localStorage.getItem("guide");
const advance = (to) => (to ? localStorage.setItem("guide", to) : localStorage.removeItem("guide"));
const isUnderWay = () => ["begun", "tested"].includes(progress());
let next = 0; // the first step that is not taken

const refresh = coalesced(async () => {
  const answer = progress() !== "skipped" && (await get("rules").catch(() => null)); // the banner tells of a failure
  if (!answer || progress() === "skipped") return;
  const { rules, choices } = answer;
  const isNew = !rules.length && !choices.destinations.length;
  if (isNew && (!choices.cameras.length || isUnderWay())) advance("begun");
  const isTold = rules.some(({ rule }) => rule.notify?.length);
  const taken = [choices.cameras.length > 0, rules.length > 0, isTold, progress() === "tested"];
  next = [...taken, false].indexOf(false);
  steps.forEach((step, at) => {
    step.classList.toggle("taken", taken[at]);
    step.ariaCurrent = at === next ? "step" : null;
  });
  setText(byId("guide-advice"), ADVICE[next]);
  setText(byId("guide-close"), next < steps.length ? "Skip this" : "Done");
  // Someone who gave cameras on the command line may want no messages, so the steps are only offered, on one page.
  byId("guide").hidden = !isUnderWay() && !(isNew && place().page === "watch");
}, REST);

export function noteTest() {
  if (isUnderWay()) advance("tested");
  refresh();
}

for (const step of steps) step.onclick = () => void (isUnderWay() || advance("begun"));
byId("guide-close").onclick = () => {
  advance(next < steps.length ? "skipped" : null);
  byId("guide").hidden = true;
};
addEventListener("hashchange", () => {
  byId("guide").hidden ||= !isUnderWay();
  if (place().page === "watch") refresh();
});
live.addEventListener("connected", refresh);
live.addEventListener("state", () => isUnderWay() && refresh());
