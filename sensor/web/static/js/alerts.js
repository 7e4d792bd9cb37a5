// Lists of alerts: those that stand, on the Watch page, and the recent ones, on the Rules page.

import { coalesced, get } from "./api.js";
import { chip } from "./cards.js";
import { arrange, byId, element, note } from "./dom.js";
import { duration, moment } from "./format.js";
import { live } from "./live.js";
import { snapshot } from "./picture.js";

const PAGE = 24;
const MAX_STANDING = 12;
const REST = 500;
const ENDINGS = {
  camera_lost: "Camera lost",
  stopped: "Sensor stopped",
  disarmed: "Rule disarmed or changed",
  off_hours: "Hours ended",
};

export function stateChip({ standing, reason, start_utc: start, end_utc: end }) {
  if (standing) return chip("Standing", "alarm");
  return reason === "ended" ? chip(`Lasted ${duration(end - start)}`) : chip(ENDINGS[reason], "doubt");
}

export const alertPicture = (alert) => snapshot({ snapshot: alert.picture, type: "alert" });

/** Each alert keeps its node, and so its focus and its picture. */
function cardList(holder) {
  let cards = new Map();
  function newCard(alert) {
    const words = element(
      "span",
      { className: "words" },
      element("strong", {}, alert.text),
      element("span", { className: "facts" }, `${alert.camera} · ${moment(alert.fired_utc)}`),
      element("span", { className: "chips" }),
    );
    return element(
      "li",
      {},
      element("a", { className: "card", href: `#alert=${alert.alert}` }, alertPicture(alert), words),
    );
  }
  return (alerts) => {
    cards = new Map(alerts.map((alert) => [alert.alert, cards.get(alert.alert) ?? newCard(alert)]));
    for (const alert of alerts)
      cards.get(alert.alert).querySelector(".chips").replaceChildren(stateChip(alert), chip(alert.rule, "zone"));
    arrange(holder, [...cards.values()]);
  };
}

const [listStanding, listRecent] = ["standing-alerts", "recent-alerts"].map((id) => cardList(byId(id)));
let pages = 1;

export const showStandingAlerts = coalesced(async () => {
  if (byId("watch").hidden) return;
  const found = await get("alerts", { standing: true, limit: MAX_STANDING }).catch(() => null); // the feed says why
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
