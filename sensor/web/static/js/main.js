// Chooses the page by the address, and shows how the sensor is doing.

import { address, changed, NO_CLIP, place } from "./address.js";
import { closeAlert, showAlert } from "./alert.js";
import { showStandingAlerts } from "./alerts.js";
import "./cameras.js";
import { byId, setText } from "./dom.js";
import { showFeed } from "./feed.js";
import { showFilters } from "./filters.js";
import { connect, live } from "./live.js";
import { showPhrases } from "./phrases.js";
import { showRules } from "./rules.js";
import { showSearch } from "./search.js";
import "./session.js";
import { showTimeline } from "./timeline.js";
import { showZones } from "./zones.js";

const PAGES = {
  watch: () => [showTimeline(), showFeed(), showStandingAlerts()],
  alert: (parameters) => showAlert(parameters.get("alert")),
  rules: showRules,
  search: showSearch,
  phrases: showPhrases,
  zones: showZones,
};

function route() {
  const { page: name, parameters } = place();
  const page = parameters.has("alert") ? "alert" : Object.hasOwn(PAGES, name) ? name : "watch";
  for (const id of Object.keys(PAGES)) byId(id).hidden = id !== page;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = place(link.hash).page === page ? "page" : null;
  showFilters(page, parameters);
  keepWayBack();
  byId("player").close();
  closeAlert();
  PAGES[page](parameters);
}

/** The Watch page keeps its filters while another page is shown. */
function keepWayBack() {
  if (place().page === "watch") document.querySelector("nav a").hash = changed(NO_CLIP);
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
address.addEventListener("remembered", keepWayBack);
addEventListener("hashchange", route);
route();
connect();
