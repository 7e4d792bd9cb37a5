// The alerts that stand, above the Watch page, and the recent ones, on the Rules page.

import { alertCard } from "./alert_cards.js";
import { coalesced, get } from "./api.js";
import { cameraLabel } from "./camera_titles.js";
import { openClip } from "./clip.js";
import { byId, element, keyedList, note } from "./dom.js";
import { moment } from "./format.js";
import { live } from "./live.js";
import { reviews } from "./review.js";

const PAGE = 24;
const MAX_STANDING = 12;
const REST = 500;

function standingItem({ alert, text, camera, fired_utc: fired }) {
  const facts = element("span", { className: "facts" }, cameraLabel(camera), ` · ${moment(fired)}`);
  const onclick = () => openClip({ alert });
  return { node: element("li", {}, element("button", { onclick }, element("strong", {}, text), facts)) };
}

const listStanding = keyedList(byId("standing-alerts"), ({ alert }) => alert, standingItem);
const listRecent = keyedList(byId("recent-alerts"), ({ alert }) => alert, alertCard);
let pages = 1;

export const showStandingAlerts = coalesced(async () => {
  if (byId("watch").hidden) return;
  const found = await get("alerts", { standing: true, sent: true, limit: MAX_STANDING }).catch(() => null); // the feed says why
  if (!found) return;
  listStanding(found.alerts);
  byId("standing").hidden = !found.alerts.length;
}, REST);

export const showRecentAlerts = coalesced(async () => {
  if (byId("rules").hidden) return;
  try {
    const alerts = [];
    let before = null;
    do {
      const page = await get("alerts", { limit: PAGE, before });
      alerts.push(...page.alerts);
      before = page.next;
    } while (before && alerts.length < pages * PAGE);
    listRecent(alerts);
    byId("alerts-more").hidden = !before;
    byId("alerts-note").replaceChildren(
      ...(alerts.length ? [] : [note("No alerts yet", "Each one appears here as it fires.")]),
    );
  } catch (error) {
    byId("alerts-note").replaceChildren(note("The alerts cannot be shown", error.message, "failed"));
  }
}, REST);

const refresh = () => [showStandingAlerts(), showRecentAlerts()];

byId("alerts-more").onclick = () => {
  pages += 1;
  showRecentAlerts();
};
live.addEventListener("event", ({ detail }) => detail.alert && refresh());
live.addEventListener("connected", refresh);
reviews.addEventListener("change", showRecentAlerts);
