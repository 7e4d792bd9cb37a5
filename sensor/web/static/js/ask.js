// The player's field for a question to the assistant. It shows only where the sensor has one.

import { get, request } from "./api.js";
import { byId, element, tell } from "./dom.js";

const MAX_LENGTH = 500;

const field = element("input", { maxLength: MAX_LENGTH, required: true, autocomplete: "off", enterKeyHint: "send" });
const button = element("button", { className: "small" }, "Ask");
const outcome = element("p", { className: "outcome", role: "status" });
const form = element("form", { id: "player-ask", hidden: true }, field, button, outcome);
byId("player-actor").after(form);

let subject = null; // its `id`, and the words for `what` it is

/** Points the field at an alert, an actor or a proposal. */
export function askAbout(id, what) {
  if (id === subject?.id) return;
  subject = { id, what };
  field.placeholder = field.ariaLabel = `Ask the assistant about ${what}`;
}

export function clearQuestion() {
  subject = null;
  field.value = "";
  tell(outcome, "");
  get("assistant").then(
    ({ model }) => (form.hidden = !model),
    () => {}, // the player says that the sensor does not answer
  );
}

form.onsubmit = async (event) => {
  event.preventDefault();
  if (!subject || button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  tell(outcome, "Waiting for the assistant…");
  const [text, kind] = await request("POST", "ask", {}, { id: subject.id, question: field.value }).then(
    ({ answer }) => [`The assistant says: “${answer}”`],
    (error) => [error.message, "failed"],
  );
  button.ariaDisabled = null;
  if (outcome.textContent) tell(outcome, text, kind); // it is empty if the player has gone on to something else
};
