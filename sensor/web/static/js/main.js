// Chooses the page by the address, and shows how the sensor is doing.

import { closeAlert, showAlert } from "./alert.js";
import { showStandingAlerts } from "./alerts.js";
import "./cameras.js";
import { byId, setText } from "./dom.js";
import { showFeed } from "./feed.js";
import { connect, live } from "./live.js";
import { showPhrases } from "./phrases.js";
import { showRules } from "./rules.js";
import { showSearch } from "./search.js";
import { showTimeline } from "./timeline.js";
import { showZones } from "./zones.js";

const PAGES = {
  watch: () => [showTimeline(), showFeed(), showStandingAlerts()],
  alert: (_, id) => showAlert(id),
  rules: showRules,
  search: showSearch,
  phrases: showPhrases,
  zones: showZones,
};

function route() {
  const [place, query] = location.hash.slice(1).split("?");
  const [name, id] = place.split("=");
  const page = Object.hasOwn(PAGES, name) ? name : "watch";
  for (const id of Object.keys(PAGES)) byId(id).hidden = id !== page;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${page}` ? "page" : null;
  byId("filters").hidden = page !== "watch" && page !== "search";
  byId("action-filter").hidden = page !== "watch";
  byId("player").close();
  closeAlert();
  PAGES[page](new URLSearchParams(query), id);
}

function showHealth(kind, text, warning) {
  byId("connection").className = `state ${kind}`;
  setText(byId("connection"), text);
  setText(byId("banner"), warning);
  byId("banner").hidden = !warning;
  document.body.classList.toggle("disconnected", kind === "offline");
}

live.addEventListener("state", ({ detail: { sensor, ready, problems, cameras } }) => {
  document.title = `${sensor} · action-sensor`;
  const own = problems.filter((problem) => !problem.startsWith("camera ")); // a camera's tile tells of its own
  if (!ready && !cameras.length) showHealth("connecting", "Starting", "");
  else if (own.length) showHealth("connecting", "Degraded", own.join(" · "));
  else showHealth("online", "Live", "");
});
live.addEventListener("lost", () =>
  showHealth("offline", "No connection", "The sensor does not answer, so this page may be out of date. Trying again…"),
);
addEventListener("hashchange", route);
route();
connect();
