// Right and wrong, for each phrase of a proposal or an actor. They teach the sensor.

import { get, request } from "./api.js";
import { distinct } from "./cards.js";
import { element, tell } from "./dom.js";
import { percent } from "./format.js";
import { checkWrongMark } from "./mark_preview.js";
import { readOnly } from "./read_only.js";

const FRESH = 3000; // milliseconds for which one answer serves all of a camera's rows

const answers = new Map();

function marksOf(camera) {
  if (!answers.has(camera)) {
    const none = () => []; // pressing a button says what is wrong
    answers.set(
      camera,
      get("marks", { camera }).then(({ marks }) => marks, none),
    );
    setTimeout(() => answers.delete(camera), FRESH);
  }
  return answers.get(camera);
}

export const CHECKING = "Checking past alerts…";
export const DECLINED = "Not marked.";

/** `found` is what `checkWrongMark` gave. */
export const lesson = (phrase, right, found = "") =>
  right
    ? `Taught: this is “${phrase}”.`
    : `Taught: “${phrase}” is withheld from near twins of this, unless one is marked right. ${found}`.trim();

function row(id, camera, { name, score }, withheld) {
  const outcome = element("span", { className: "outcome", role: "status" });
  let made = null;
  let turn = marksOf(camera).then((marks) => show(marks.find((mark) => mark.id === id && mark.phrase === name)));

  function show(mark) {
    made = mark;
    buttons.forEach((button, index) => (button.ariaPressed = String(made?.right === !index)));
  }

  async function judge(right) {
    try {
      const undoes = made?.right === right;
      let found = "";
      if (!right && !undoes) {
        tell(outcome, CHECKING);
        found = await checkWrongMark(id, name);
        if (found === null) return tell(outcome, DECLINED);
      }
      const answer = await (undoes
        ? request("DELETE", `marks/${made.mark}`)
        : request("POST", "marks", {}, { id, phrase: name, right }));
      answers.delete(camera);
      show(undoes ? null : answer);
      tell(outcome, undoes ? "" : lesson(name, right, found));
    } catch (error) {
      if (error.status === 404) show(null); // someone else has undone it
      tell(outcome, error.message, "failed");
    }
  }

  const buttons = ["Right", "Wrong"].map((text, index) => {
    const onclick = () => (turn = turn.then(() => judge(!index)));
    return element("button", { className: `small toggle ${text.toLowerCase()}`, onclick, disabled: readOnly }, text);
  });
  const flag = withheld && element("span", { className: "chip doubt" }, "withheld");
  const words = element("span", {}, `${name} ${percent(score)} `, flag);
  return element("div", { className: "mark", role: "group", ariaLabel: name }, words, ...buttons, outcome);
}

export function markButtons(id, camera, { actions = [], withheld = [] }) {
  // One actor may have a phrase that is withheld from another, and a mark is for the phrase as a whole.
  const isWithheld = ({ name }) => withheld.some((each) => each.name === name);
  const rows = distinct([...actions, ...withheld]).map((action) => row(id, camera, action, isWithheld(action)));
  return element("div", { className: "marks" }, ...rows);
}
