// The form that tries a destination, and adds or changes it. A stored secret never comes back to it.

import { request } from "./api.js";
import { destinationPath, inFormWords, sendTest, setTelling } from "./destination_calls.js";
import { byId, element, keyedList, setText, tell, tellInView } from "./dom.js";

const form = byId("destination-form");
const fields = form.elements;
const outcome = byId("destination-outcome");
const PLACE = ["server", "unencrypted"]; // the sensor sends a stored secret only to where it was given for
let edited = null; // the destination that is being changed
let known = { destinations: [], rules: [] };
let ticked = new Map(); // the rules whose boxes the user has changed
let suggested = ""; // the name that the form has filled in
let turn = 0; // a trial's answer is dropped if the form has changed since

export const saves = new EventTarget(); // it emits "saved"

export const editedDestination = () => edited?.name;

const inputs = () => [...byId("destination-fields").elements];
const valueOf = (input) => (input.type === "checkbox" ? input.checked : input.value);

function isKept(input) {
  const hasMoved = (each) => PLACE.includes(each.name) && (valueOf(each) || null) !== edited.fields[each.name];
  return Boolean(edited?.secrets.includes(input.name)) && !inputs().some(hasMoved);
}

function typed() {
  // A password goes with its user name.
  const hasUser = inputs().some(({ name, value }) => name === "username" && value);
  const given = inputs().filter((each) => each.value || !isKept(each) || (each.name === "password" && !hasUser));
  return { service: fields.service.value, ...Object.fromEntries(given.map((each) => [each.name, valueOf(each)])) };
}

/** The first destination is for the rules that so far tell nobody. */
function isTicked({ name, rule }) {
  const isFirst = !known.destinations.length && !rule.notify?.length;
  const stored = known.destinations.find((each) => each.name === edited?.name);
  return ticked.get(name) ?? (stored ? stored.rules.includes(name) : isFirst);
}

const listRules = keyedList(
  byId("destination-rules"),
  ({ name }) => name,
  ({ name }) => {
    const box = element("input", { type: "checkbox", oninput: () => ticked.set(name, box.checked) });
    const node = element("label", { className: "check" }, box, name);
    return { node, update: (entry) => (box.checked = isTicked(entry)) };
  },
);

function suggestName() {
  const base = { mail: "mail", webhook: "webhook" }[fields.service.value] ?? "phone";
  const isFree = (name) => !known.destinations.some((each) => each.name.toLowerCase() === name);
  const names = Array.from({ length: known.destinations.length + 1 }, (_, at) => (at ? `${base}-${at + 1}` : base));
  if (fields.title.value === suggested) fields.title.value = suggested = names.find(isFree);
}

function showService(stored = {}) {
  const parts = form.querySelectorAll(`template[data-for~="${fields.service.value}"]`);
  byId("destination-fields").replaceChildren(...[...parts].map(({ content }) => content.cloneNode(true)));
  for (const input of inputs().filter(({ name }) => stored[name]))
    input[input.type === "checkbox" ? "checked" : "value"] = stored[input.name];
  suggestName();
}

function adapt() {
  for (const input of inputs()) {
    input.placeholder = isKept(input) ? "Unchanged" : (input.dataset.example ?? "");
    input.required = "needed" in input.dataset && !isKept(input);
  }
  listRules(known.rules);
  byId("destination-told").hidden = !known.rules.length;
}

function reset(destination) {
  [edited, ticked, suggested] = [destination, new Map(), ""];
  turn += 1;
  form.reset();
  tell(outcome, "");
  setText(byId("destination-form-title"), destination ? `Change “${destination.name}”` : "Add a destination");
  setText(byId("destination-save"), destination ? "Save" : "Add destination");
  byId("destination-name").hidden = fields.title.disabled = fields.service.disabled = Boolean(destination);
  byId("destination-cancel").hidden = !destination;
  if (destination) fields.service.value = destination.service;
  showService(destination?.fields);
  adapt();
}

/** With null, it is the form for a new one. */
export function openForm(destination) {
  reset(destination);
  (destination ? inputs()[0] : fields.service).focus();
}

/** Takes the sensor's destinations and rules as they are now. */
export function offer(latest) {
  known = latest;
  if (!inputs().length) reset(null);
  if (document.activeElement !== fields.title) suggestName();
  adapt();
}

async function whileBusy(words, job) {
  const [focused, buttons, asked] = [document.activeElement, form.querySelectorAll("button"), turn];
  for (const button of buttons) button.disabled = true;
  tellInView(outcome, words, "busy");
  await job(() => asked === turn).catch((error) => tellInView(outcome, inFormWords(error.message), "failed"));
  for (const button of buttons) button.disabled = false;
  if (document.activeElement === document.body) focused.focus({ preventScroll: true });
}

async function tryOut(isCurrent) {
  await sendTest("destinations/try", { ...typed(), destination: edited?.name });
  if (isCurrent()) tellInView(outcome, "A test message is sent. The destination is not saved yet.", "done");
}

async function save(isCurrent) {
  const old = edited;
  const changes = old ? ticked : new Map(known.rules.filter(isTicked).map(({ name }) => [name, true]));
  const { name } = await (old
    ? request("PUT", destinationPath(old.name), {}, typed())
    : request("POST", "destinations", {}, { ...typed(), name: fields.title.value }));
  const problem = await setTelling(name, changes).catch((error) => error.message);
  if (isCurrent()) reset(null);
  const words = `${old ? "Saved" : "Added"} “${name}”.${problem ? ` ${problem}` : ""}`;
  saves.dispatchEvent(new CustomEvent("saved", { detail: { words, kind: problem ? "failed" : "done" } }));
}

byId("destination-try").onclick = () => inputs().every((each) => each.reportValidity()) && whileBusy("Sending…", tryOut);
byId("destination-cancel").onclick = () => openForm(null);
form.onsubmit = (event) => {
  event.preventDefault();
  whileBusy("Saving…", save);
};
form.oninput = ({ target }) => {
  turn += 1;
  tell(outcome, "");
  if (target === fields.service) showService();
  adapt();
};
