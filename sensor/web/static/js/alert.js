// An alert in the player: what happened, its picture, its review, and its clip from the moment that fired.

import { link } from "./address.js";
import { alertPicture, answerChips, stateChip } from "./alert_cards.js";
import { askAbout } from "./ask.js";
import { origin } from "./camera_titles.js";
import { zoneChips } from "./cards.js";
import { byId, element, setText } from "./dom.js";
import { fullMoment, localInput, moment, position } from "./format.js";
import { reviewButtons } from "./review.js";
import { seek } from "./screen.js";

const [LEAD_IN, NAMED_LEAD_IN] = [2, 4]; // seconds; an action is named once it has been seen
const NO_ALL_CLEAR = "That is no all-clear.";
const ENDINGS = {
  ended: (time) => `It was over at ${time}.`,
  actor_lost: (time) => `They were still down when they went out of sight at ${time}. ${NO_ALL_CLEAR}`,
  camera_lost: (time) => `The camera was lost at ${time}. ${NO_ALL_CLEAR}`,
  stopped: (time) => `The sensor stopped watching this camera at ${time}. ${NO_ALL_CLEAR}`,
  disarmed: (time) => `Its rule was disarmed, snoozed or changed at ${time}. ${NO_ALL_CLEAR}`,
  off_hours: (time) => `Its rule’s hours ended at ${time}. ${NO_ALL_CLEAR}`,
};

const ANSWERS = {
  yes: "The assistant answered yes to the rule’s question.",
  no: "The assistant answered no to the rule’s question, so nobody was told.",
  unchecked: "The assistant gave no answer, so this alert went out unchecked.",
};

const EARLIER_SECONDS = 3; // from which it is worth saying when it began

/** A message gives the sensor's time, which need not be the viewer's. */
function when({ fired_utc: fired, start_utc: start, local_time: local, undated, at }) {
  if (undated) return `At ${position(at)}`;
  const sameZone = Math.abs(new Date(localInput(fired)) - new Date(local.slice(0, 19))) < 60_000;
  const began = start && fired - start > EARLIER_SECONDS ? ` · began at ${moment(start)}` : "";
  return `${fullMoment(fired)}${sameZone ? "" : ` (${local.slice(11, 19)} at the sensor)`}${began}`;
}

function ending({ standing, reason, analyzed, undated, end, end_utc: endUtc }, isCurrent) {
  if (standing && !isCurrent) return "The sensor does not answer, so it is not known whether this is over.";
  if (standing) return "It still holds.";
  const time = undated ? position(end) : moment(endUtc);
  return analyzed && reason === "camera_lost" ? `The recording ended at ${time}.` : ENDINGS[reason](time);
}

const opinion = element("p", { id: "alert-opinion" });
byId("alert-picture").before(opinion);

function describe(alert) {
  const rule = element("a", { href: link("rules", { edit: alert.rule }) }, alert.rule);
  setText(byId("player-title"), alert.text);
  byId("player-facts").replaceChildren(`${when(alert)} · `, origin(alert), " · rule ", rule);
  byId("alert-picture").replaceChildren(alertPicture(alert));
  byId("alert-picture").hidden = !alert.picture;
  const words = [ANSWERS[alert.answer], alert.description && `The assistant says: “${alert.description}”`];
  setText(opinion, words.filter(Boolean).join(" "));
  opinion.hidden = !opinion.textContent;
  askAbout(alert.alert, "this alert");
  byId("alert").hidden = false;
}

export function alertSubject({ alert: id }) {
  let alert = null;
  let buttons = null;
  const early = []; // keys that were quicker than the sensor
  byId("alert-review").replaceChildren();

  function playMoment() {
    // Some are named only when their proposal has closed, and by then there is nothing to see.
    const wasOver = alert.action && (!alert.actors.length || (alert.end ?? Infinity) <= alert.at);
    seek(wasOver ? alert.start - LEAD_IN : alert.at - (alert.action ? NAMED_LEAD_IN : LEAD_IN));
  }

  function show(latest) {
    alert = latest;
    buttons?.update(alert);
    byId("alert-chips").replaceChildren(stateChip(alert), ...answerChips(alert), ...zoneChips(alert.zones));
    setText(byId("alert-ending"), ending(alert, true));
    return {
      still: () => alertPicture(alert),
      cast: () => alert.actors,
      doing: (_, time) =>
        alert.action && time >= alert.start && time <= (alert.end ?? Infinity) ? [alert.action] : [],
      ...(!alert.clip && { lasts: false, growing: false }),
    };
  }

  function begin() {
    describe(alert);
    buttons = reviewButtons(alert);
    byId("alert-review").replaceChildren(buttons.node);
    byId("alert-picture").onclick = playMoment;
    playMoment();
    if (!alert.seen) buttons.see();
    early.forEach(buttons.press);
  }

  return {
    path: `alerts/${encodeURIComponent(id)}`,
    parameters: () => ({}),
    show,
    begin,
    doubt: () => alert && setText(byId("alert-ending"), ending(alert, false)),
    press: (key) => (buttons ? buttons.press(key) : early.push(key)),
  };
}
