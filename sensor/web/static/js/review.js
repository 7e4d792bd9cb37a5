// Seen, right, wrong and pinned: the buttons of one alert.

import { request } from "./api.js";
import { element, tell } from "./dom.js";
import { live } from "./live.js";
import { checkWrongMark } from "./mark_preview.js";
import { CHECKING, DECLINED, lesson } from "./marking.js";
import { readOnly } from "./read_only.js";

/** It emits "change" when anyone has reviewed something, and before that "own" with the alert if it was this viewer. */
export const reviews = new EventTarget();

const BUTTONS = [
  ["Right", "r", "verdict", "right", null],
  ["Wrong", "w", "verdict", "wrong", null],
  ["Pin", "p", "pinned", true, false],
  ["Seen", "s", "seen", true, false],
];
const HINTS = { Pin: "Keep it, with its picture and clip, until it is unpinned" };

let queue = Promise.resolve();

/** One after the other, so that quick keys take effect in their order. `change` is asked when its turn comes. */
function review(id, change) {
  const done = queue.then(async () => request("PATCH", `alerts/${id}`, {}, await change()));
  queue = done.then(
    (alert) => {
      reviews.dispatchEvent(new CustomEvent("own", { detail: alert }));
      reviews.dispatchEvent(new Event("change"));
    },
    () => {}, // the caller says it
  );
  return done;
}

function taught({ action, verdict, mark, untaught }, found) {
  if (untaught) return `Noted, but it taught the sensor nothing: ${untaught}.`;
  return mark ? lesson(action, verdict === "right", found) : "";
}

export function reviewButtons(alert) {
  const outcome = element("span", { className: "outcome", role: "status" });
  let pending = 0;
  async function send(change, said = () => (outcome.matches(".failed") ? "" : outcome.textContent)) {
    pending += 1;
    try {
      const answer = await review(alert.alert, change);
      show(answer);
      tell(outcome, said(answer));
    } catch (error) {
      tell(outcome, error.message, "failed");
    }
    pending -= 1;
  }
  function judge(verdict) {
    let found = "";
    async function change() {
      if (alert.verdict === verdict) return { verdict: null };
      if (verdict === "wrong" && alert.action) {
        tell(outcome, CHECKING);
        found = await checkWrongMark(alert.alert, alert.action);
      }
      return found === null ? {} : { verdict };
    }
    return send(change, (answer) => (found === null ? DECLINED : taught(answer, found)));
  }
  const buttons = BUTTONS.map(([text, , field, on, off]) => {
    const onclick = () => (field === "verdict" ? judge(on) : send(() => ({ [field]: alert[field] === on ? off : on })));
    return element(
      "button",
      { className: `small toggle ${text.toLowerCase()}`, title: HINTS[text] ?? "", onclick, disabled: readOnly },
      text,
    );
  });
  function show(latest) {
    alert = latest;
    BUTTONS.forEach(([, , field, on], index) => (buttons[index].ariaPressed = String(alert[field] === on)));
  }
  show(alert);
  const node = element("div", { className: "review", role: "group", ariaLabel: "Review" }, ...buttons, outcome);
  return {
    node,
    update: (latest) => pending || show(latest),
    see: () => readOnly || send(() => ({ seen: true })),
    press: (key) => buttons[BUTTONS.findIndex((button) => button[1] === key)]?.click(),
  };
}

let known = null;
live.addEventListener("state", ({ detail }) => {
  if (known !== null && known !== detail.reviews) reviews.dispatchEvent(new Event("change"));
  known = detail.reviews;
});
