// The Watch page's list of alerts or episodes, newest first.

import { alertCard } from "./alert_cards.js";
import { coalesced, get, request, url } from "./api.js";
import { byId, element, keyedList, note, tell } from "./dom.js";
import { episodeCard } from "./episode_cards.js";
import { filters, isFiltered } from "./filters.js";
import { counted } from "./format.js";
import { live } from "./live.js";
import { reviews } from "./review.js";
import { showSteps } from "./steps.js";
import { listed, views, viewSelection } from "./views.js";

const PAGE = 20;
const MAX_SHOWN = 200; // beyond this, the list moves back through time instead of growing
const MAX_KEPT = 100;
const EMPTY = {
  unseen: ["All seen", "A new alert appears here as it fires."],
  alerts: ["No alerts yet", "Each one appears here as it fires."],
  pinned: ["Nothing is pinned", "A pinned alert keeps its picture and its clip until it is unpinned."],
  episodes: ["Nothing has happened yet", "When something moves in front of a camera, it appears here with its clip."],
  withheld: [
    "Nothing was withheld",
    "What looks like a naming that was marked wrong raises no alert, and is listed here.",
  ],
};

const more = byId("feed-more");
const outcome = byId("feed-outcome");
const list = keyedList(
  byId("feed"),
  (each) => each.alert ?? each.episode,
  (each) => (each.alert ? alertCard(each) : episodeCard()),
);
let wanted = { limit: PAGE, before: null };
let shown = [];
let next = null;
let kept = new Set(); // alerts that this viewer has reviewed; the list must not shift under them, and they may undo it

function emptyNote({ name, of }) {
  if (wanted.before) return note(`No older ${of}`);
  if (!isFiltered()) return note(...EMPTY[name]);
  return note(
    `No ${name === "episodes" ? "episode" : of === "alerts" ? "such alert" : "such naming"} matches`,
    "Widen or clear the filters.",
  );
}

async function withKept(alerts) {
  const id = [...kept].filter((key) => !alerts.some(({ alert }) => alert === key)).slice(-MAX_KEPT);
  const others = id.length ? (await get("alerts", { id, limit: MAX_KEPT })).alerts : [];
  return [...alerts, ...others].sort((a, b) => b.fired_utc - a.fired_utc || b.seq - a.seq);
}

const refresh = coalesced(async () => {
  const [view, asked] = [views.current, wanted];
  if (byId("watch").hidden || !view) return;
  try {
    const page = await get(view.of, { ...listed(), ...asked });
    const found = page.episodes ?? (await withKept(page.alerts));
    if (asked !== wanted) return;
    list((shown = found), view);
    byId("feed-note").replaceChildren(...(shown.length || page.next ? [] : [emptyNote(view)]));
    next = page.next;
    more.hidden = !next;
    more.textContent = `Show older ${view.of}`;
    byId("feed-newest").hidden = !wanted.before;
    showSteps();
  } catch (error) {
    byId("feed-note").replaceChildren(note(`The ${view.of} could not be loaded`, error.message, "failed"));
  }
}, 300);

function restart() {
  wanted = { limit: PAGE, before: null };
  kept = new Set();
  tell(outcome, "");
  refresh();
}

more.onclick = () => {
  const full = wanted.limit >= MAX_SHOWN;
  wanted = full ? { limit: PAGE, before: next } : { ...wanted, limit: Math.min(2 * wanted.limit, MAX_SHOWN) };
  if (full) byId("feed-title").scrollIntoView();
  refresh();
};
byId("feed-newest").onclick = restart;

async function changeAll(verb, parameters, body) {
  try {
    const answer = await request("POST", `alerts/${verb}`, parameters, body);
    restart();
    reviews.dispatchEvent(new Event("change"));
    if (verb === "unseen") return;
    const undo = element(
      "button",
      { className: "small quiet", onclick: () => changeAll("unseen", {}, answer) },
      "Undo",
    );
    outcome.replaceChildren(`${counted(answer.alerts.length, "alert")} marked seen.`, undo);
    undo.focus();
  } catch (error) {
    tell(outcome, error.message, "failed");
  }
}

// One that fires at this very moment stays unseen.
byId("see-all").onclick = () =>
  changeAll("seen", viewSelection(), { up_to: Math.max(0, ...shown.map(({ seq }) => seq)) });

for (const form of ["csv", "json"]) {
  const link = byId(`export-${form}`);
  const aim = () => {
    link.href = url(`${views.current?.of === "alerts" ? "alerts" : "events"}.${form}`, listed());
  };
  for (const source of [filters, views]) source.addEventListener("change", aim);
  // "The last hour" is the hour before the click.
  for (const name of ["click", "auxclick", "contextmenu"]) link.addEventListener(name, aim);
}

let followUp = null;
for (const source of [filters, views]) source.addEventListener("change", restart);
reviews.addEventListener(
  "own",
  ({ detail: { alert } }) => shown.some((each) => each.alert === alert) && kept.add(alert),
);
reviews.addEventListener("change", () => views.current?.of === "alerts" && refresh());
live.addEventListener("connected", refresh);
live.addEventListener("event", ({ detail }) => {
  if (views.current?.of === "alerts" && !detail.alert) return;
  refresh();
  clearTimeout(followUp);
  followUp = setTimeout(refresh, 1500); // a snapshot is written just after its event
});
setInterval(() => live.connected && refresh(), 30_000);

export const showFeed = refresh;
