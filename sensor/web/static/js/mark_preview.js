// Before a wrong mark is stored: the past alerts that it would have withheld, and the question whether to go on.

import { inTurn, request } from "./api.js";
import { origin } from "./camera_titles.js";
import { chip } from "./cards.js";
import { byId, element, setText } from "./dom.js";
import { thumbnail } from "./examples.js";
import { counted, fullMoment, position } from "./format.js";

const dialog = byId("mark-preview");
const oneAtATime = inTurn();

function item(alert) {
  const when = alert.undated ? `at ${position(alert.at)}` : fullMoment(alert.fired_utc);
  const facts = element("span", { className: "facts" }, origin(alert), ` · ${when}`);
  const verdict = alert.verdict && element("span", { className: "chips" }, chip(`marked ${alert.verdict}`));
  const words = element("span", { className: "words" }, element("strong", {}, alert.text), facts, verdict);
  return element("li", {}, thumbnail(alert.picture), words);
}

function ask(phrase, text, alerts = []) {
  return oneAtATime(() => {
    setText(byId("mark-preview-title"), `Mark “${phrase}” as wrong?`);
    setText(byId("mark-preview-text"), text);
    byId("mark-preview-alerts").replaceChildren(...alerts.map(item));
    dialog.returnValue = "";
    dialog.showModal();
    return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "store")));
  });
}

/**
 * Tries a wrong mark on the past, and asks the viewer if it would have withheld any alert or cannot be tried.
 * Gives null if the viewer declines, and otherwise a sentence on what was found.
 */
export async function checkWrongMark(id, phrase) {
  let answer;
  try {
    answer = await request("POST", "marks/preview", {}, { id, phrase });
  } catch (error) {
    if (error.status !== 503) return ""; // storing it says what is wrong
    return (await ask(phrase, `The past alerts could not be checked. ${error.message}`)) ? "" : null;
  }
  const { alerts, compared, not_compared: unknown } = answer;
  const share = `${alerts.length || "none"} of ${counted(compared, "past alert")}`;
  const found = [
    compared ? `It would have withheld ${share}.` : !unknown && "There is no other such alert.",
    unknown && `${counted(unknown, "past alert")} could not be compared, for lack of stored pictures.`,
    !answer.has_pictures && "No pictures of this are stored, so it teaches only if it was seen minutes ago.",
  ];
  const sentence = found.filter(Boolean).join(" ");
  if (!alerts.length) return sentence;
  const advice = "If one of these was real, cancel: the next one like it would raise no alert.";
  return (await ask(phrase, `${sentence} ${advice}`, alerts)) ? sentence : null;
}

byId("mark-preview-cancel").onclick = () => dialog.close();
byId("mark-preview-store").onclick = () => dialog.close("store");
dialog.addEventListener("keydown", (event) => event.stopPropagation()); // the player may be open beneath it
