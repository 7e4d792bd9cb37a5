// Which list the Watch page shows. Unless the address says, it is the unseen alerts, or without rules the episodes.

import { place, remember } from "./address.js";
import { coalesced, get } from "./api.js";
import { byId, element, setText } from "./dom.js";
import { filters, offerKinds, selection } from "./filters.js";
import { live } from "./live.js";
import { reviews } from "./review.js";

const REST = 300;
const VIEWS = {
  unseen: { tab: "Unseen", title: "Unseen alerts", of: "alerts", only: { seen: false } },
  alerts: { tab: "Alerts", title: "All alerts", of: "alerts", only: {} },
  pinned: { tab: "Pinned", title: "Pinned alerts", of: "alerts", only: { pinned: true } },
  episodes: { tab: "Episodes", title: "Episodes", of: "episodes", only: {} },
  withheld: { tab: "Withheld", title: "Withheld namings", of: "episodes", only: { withheld: true } },
};

/** It emits "change". `current` is null until the sensor has said whether there are rules. */
export const views = Object.assign(new EventTarget(), { current: null, counts: null });

let asked = null;

const tabs = Object.entries(VIEWS).map(([name, view]) => {
  const count = element("span", { className: "count" });
  const onclick = () => {
    remember({ show: name });
    showView(place().parameters);
  };
  view.name = name;
  return { view, count, node: element("button", { onclick, hidden: true }, view.tab, count) };
});
byId("views").append(...tabs.map(({ node }) => node));

/** Alerts have no kind. */
export const viewSelection = () => ({ ...selection(), ...(views.current?.of === "alerts" && { kind: null }) });

/** What the list, the timeline and the export all ask for. */
export const listed = () => ({ ...viewSelection(), ...views.current?.only });

/** For a bar of the timeline: a view that is not empty there. */
export function viewFor(alerts, proposals) {
  if (alerts && views.current?.of === "alerts") return views.current.name;
  if (alerts && !proposals) return "alerts";
  return views.current?.name === "withheld" ? "withheld" : "episodes";
}

function render() {
  const { counts, current: before } = views;
  const current = (views.current = asked ?? (counts && VIEWS[counts.rules ? "unseen" : "episodes"]));
  if (!current) return;
  const hasAlerts = counts?.rules || counts?.alerts || current.of === "alerts";
  for (const { view, node, count } of tabs) {
    node.hidden = view.of === "alerts" && !hasAlerts;
    node.ariaPressed = String(view === current);
    setText(
      count,
      ["unseen", "withheld"].includes(view.name) && counts?.[view.name] ? counts[view.name].toLocaleString() : "",
    );
  }
  setText(byId("feed-title"), current.title);
  byId("watch").dataset.of = current.of;
  byId("see-all").hidden = current.of !== "alerts" || current.name === "pinned" || !counts?.unseen;
  if (!byId("watch").hidden) offerKinds(current.of !== "alerts");
  if (current !== before) views.dispatchEvent(new Event("change"));
}

const count = coalesced(async () => {
  if (byId("watch").hidden) return;
  views.counts = await get("review", selection()).catch(() => views.counts ?? {}); // the list says what is wrong
  render();
}, REST);

export function showView(parameters) {
  asked = Object.hasOwn(VIEWS, parameters.get("show")) ? VIEWS[parameters.get("show")] : null;
  render();
  count();
}

for (const source of [filters, reviews]) source.addEventListener("change", count);
live.addEventListener("connected", count);
live.addEventListener("event", ({ detail }) => (detail.alert || detail.withheld) && count());
