// Chooses the page by the address, and shows how the sensor is doing.

import { address, changed, NO_CLIP, place } from "./address.js";
import { showStandingAlerts } from "./alerts.js";
import { showCameras } from "./camera_list.js";
import "./cameras.js";
import { showCounts } from "./counts.js";
import { showDestinations } from "./destination_list.js";
import { byId, setText } from "./dom.js";
import "./double_clicks.js";
import { showFeed } from "./feed.js";
import { showFilters } from "./filters.js";
import { connect, live } from "./live.js";
import { showPhrases } from "./phrases.js";
import { followAddress } from "./player.js";
import { mayOpen, readOnly } from "./read_only.js";
import { showRules } from "./rules.js";
import { showSearch } from "./search.js";
import "./session.js";
import { showTimeline } from "./timeline.js";
import { showView } from "./views.js";
import { showZones } from "./zones.js";

const PAGES = {
  watch: (parameters) => [showView(parameters), showTimeline(), showFeed(), showStandingAlerts()],
  counts: showCounts,
  rules: (parameters) => showRules(readOnly ? new URLSearchParams() : parameters), // those open the editor
  search: showSearch,
  phrases: showPhrases,
  zones: showZones,
  setup: showCameras,
  messages: showDestinations,
};

/** A page stays as it is while only the clip over it changes. */
function route(event) {
  if (!event || changed(NO_CLIP, new URL(event.oldURL).hash) !== changed(NO_CLIP)) showPage();
  followAddress();
}

function showPage() {
  const { page: name, parameters } = place();
  const page = Object.hasOwn(PAGES, name) && mayOpen(name) ? name : "watch";
  for (const id of Object.keys(PAGES)) byId(id).hidden = id !== page;
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = place(link.hash).page === page ? "page" : null;
  keepWayBack();
  showFilters(page, parameters);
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
