// An alert's card: its actor at the moment that fired, its sentence, and its review.

import { origin } from "./camera_titles.js";
import { card, chip, likeLink } from "./cards.js";
import { openClip } from "./clip.js";
import { element } from "./dom.js";
import { duration, moment, position } from "./format.js";
import { snapshot } from "./picture.js";
import { reviewButtons } from "./review.js";

const FILL = 0.5; // of the card's width or height, that a distant actor is enlarged to
const MAX_ZOOM = 4;
const ENDINGS = {
  actor_lost: "Lost from sight",
  camera_lost: "Camera lost",
  stopped: "Watching stopped",
  disarmed: "Rule disarmed or changed",
  off_hours: "Hours ended",
};
const ANSWERS = { yes: ["Assistant: yes"], no: ["Assistant: no · not sent", "doubt"], unchecked: ["Unchecked", "doubt"] };

export const answerChips = ({ answer }) => (answer ? [chip(...ANSWERS[answer])] : []);

export function stateChip({ standing, answer, reason, analyzed, start_utc: start, end_utc: end }) {
  if (standing) return chip("Ongoing", answer === "no" ? "ongoing" : "ongoing alarm");
  if (analyzed && reason === "camera_lost") return chip("Recording ended", "doubt");
  return reason === "ended" ? chip(`Lasted ${duration(end - start)}`) : chip(ENDINGS[reason], "doubt");
}

export const alertPicture = (alert) => snapshot({ snapshot: alert.picture, type: "alert" });

function closeUp(alert) {
  const picture = alertPicture(alert);
  picture.querySelector("img")?.addEventListener("load", ({ target: image }) => {
    // A square one is the actor's own snapshot, which stands in when the moment had passed.
    if (!alert.box || Math.abs(image.naturalWidth - image.naturalHeight) <= 1) return;
    const [x0, y0, x1, y1] = alert.box;
    const zoom = Math.max(1, Math.min(MAX_ZOOM, FILL / (x1 - x0), FILL / (y1 - y0)));
    const shift = (middle) => `${100 * Math.min(Math.max(0.5 - middle, -0.5 + 0.5 / zoom), 0.5 - 0.5 / zoom)}%`;
    image.parentNode.style.transform = `scale(${zoom}) translate(${shift((x0 + x1) / 2)}, ${shift((y0 + y1) / 2)})`;
  });
  return picture;
}

export function alertCard(alert) {
  const chips = element("span", { className: "chips" });
  const when = alert.undated ? `at ${position(alert.at)}` : moment(alert.fired_utc);
  const facts = element("span", { className: "facts" }, origin(alert), ` · ${when}`);
  const said = alert.description && element("span", { className: "facts" }, `“${alert.description}”`);
  const words = element("span", { className: "words" }, element("strong", {}, alert.text), facts, said, chips);
  const clip = { alert: alert.alert };
  const node = card(() => openClip(clip), [closeUp(alert), words], clip);
  const buttons = reviewButtons(alert);
  node.append(buttons.node);
  if (alert.actors.length || alert.action) node.append(likeLink(alert.alert));
  function update(latest) {
    node.className = latest.seen ? "alert seen" : "alert";
    chips.replaceChildren(stateChip(latest), ...answerChips(latest), chip(latest.rule, "zone"));
    buttons.update(latest);
  }
  return { node, update };
}
