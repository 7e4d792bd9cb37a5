// The list of phrases, for all cameras or for one, and the form that adds or changes one.

import { get, request } from "./api.js";
import { chip } from "./cards.js";
import { byId, element, setOptions, setText, tell } from "./dom.js";
import { percent } from "./format.js";
import { cameraNames, live } from "./live.js";
import { chosenThreshold, leaveOut, preview, setThreshold } from "./preview.js";

const TYPING_PAUSE = 700;
const NUMBER = /^([-+]?\d*[.,]?\d+(?:e[-+]?\d+)?) ?(%?)$/i;

const scope = byId("phrase-camera");
const form = byId("phrase-form");
const outcome = byId("phrase-outcome");
const { phrase: nameInput, also: alsoInput } = form.elements;
let editing = null; // the name of the phrase in the form, if it is in the list
let listed = { phrases: [], cameras_with_own: [] };
let typing = null;
let saving = false;

const tidy = (text) => text.trim().split(/\s+/).join(" ");

function typed() {
  const [name = "", ...rest] = `${nameInput.value}|${alsoInput.value}`.split("|").map(tidy);
  const numbers = rest.filter((cell) => NUMBER.test(cell));
  return { name, also: rest.filter((cell) => cell && !numbers.includes(cell)), numbers };
}

/** Moves the threshold of "ladder | 0.4" to the slider. A wrong one stays, and the sensor says why it is wrong. */
function adoptThreshold() {
  const { name, also, numbers } = typed();
  if (numbers.length !== 1) return;
  const [, digits, percentSign] = numbers[0].match(NUMBER);
  const threshold = Number(digits.replace(",", ".")) / (percentSign ? 100 : 1);
  if (threshold < 0 || threshold > 1) return;
  nameInput.value = name;
  alsoInput.value = also.join(" | ");
  setThreshold(threshold);
}

function updatePreview() {
  const { name, also } = typed();
  leaveOut(scope.value ? [] : listed.cameras_with_own);
  preview(name ? { q: name, also, camera: scope.value } : null);
  const title = editing === null ? "Add a phrase" : "Change a phrase";
  setText(byId("phrase-form-title"), scope.value ? `${title} for ${scope.value}` : title);
}

function fill(phrase, isListed = false) {
  editing = isListed ? phrase.name : null;
  nameInput.value = phrase?.name ?? "";
  alsoInput.value = phrase?.also?.join(" | ") ?? "";
  byId("phrase-cancel").hidden = !isListed;
  setThreshold(phrase?.threshold ?? null);
  updatePreview();
}

function origin({ inherited, cameras_with_own: own }) {
  if (scope.value) {
    return inherited
      ? "This camera uses the list for all cameras. A change gives it its own."
      : "This camera has its own list.";
  }
  const exceptions = own.length ? ` These cameras have their own list instead: ${own.join(", ")}.` : "";
  return `${inherited ? "These are the built-in phrases." : "Events are named with these phrases."}${exceptions}`;
}

function item(phrase) {
  const edit = () => {
    fill(phrase, true);
    tell(outcome, "");
    nameInput.focus();
  };
  const remove = async () => {
    if (!(await change((phrases) => phrases.filter(({ name }) => name !== phrase.name), `Removed “${phrase.name}”.`)))
      return;
    if (editing === phrase.name) fill(null);
    scope.focus({ preventScroll: true });
  };
  const words = element("span", {}, phrase.name, phrase.also.length && element("small", {}, phrase.also.join(" | ")));
  const threshold = phrase.threshold !== null && chip(percent(phrase.threshold));
  return element(
    "li",
    {},
    element("button", { className: "entry", title: "Change this phrase", onclick: edit }, words, threshold),
    element("button", { className: "remove", ariaLabel: `Remove ${phrase.name}`, onclick: remove }, "×"),
  );
}

function render(list) {
  listed = list;
  updatePreview();
  byId("phrase-list").replaceChildren(...list.phrases.map(item));
  setText(byId("phrase-origin"), origin(list));
  const extras = list.for_rules.map(({ name, rules }) => `“${name}” (${rules.join(", ")})`);
  setText(byId("phrase-extras"), `Also watched for, because a rule names it: ${extras.join(", ")}.`);
  byId("phrase-extras").hidden = !extras.length;
  byId("phrase-reset").hidden = !list.edited;
}

async function load() {
  if (byId("phrases").hidden) return;
  const camera = scope.value;
  try {
    const list = await get("phrases", { camera });
    if (camera === scope.value) render(list);
  } catch (error) {
    setText(byId("phrase-origin"), error.message);
  }
}

async function save(send, success) {
  if (saving) return false;
  saving = scope.disabled = true;
  tell(outcome, "Applying…", "busy");
  try {
    render(await send({ camera: scope.value }));
    tell(outcome, success, "done");
    return true;
  } catch (error) {
    tell(outcome, error.message, "failed");
    outcome.scrollIntoView({ block: "nearest" });
    return false;
  } finally {
    saving = scope.disabled = false;
  }
}

/** Starts from the sensor's list rather than the one shown, which someone else may have changed. */
function change(alter, success) {
  return save(async (where) => {
    const { phrases } = await get("phrases", where);
    return request("PUT", "phrases", where, { phrases: alter(phrases) });
  }, success);
}

form.onsubmit = async (event) => {
  event.preventDefault();
  clearTimeout(typing);
  adoptThreshold();
  const { name, also, numbers } = typed();
  // As text, so that the sensor checks it as it does a line of a file.
  const phrase = [name, ...also, ...(numbers.length ? numbers : [chosenThreshold()])].join("|");
  const withPhrase = (phrases) => {
    if (name !== editing && phrases.some((other) => other.name === name)) {
      throw new Error(`“${name}” is in the list already. Choose it there to change it.`);
    }
    const at = phrases.findIndex((other) => other.name === editing);
    return at < 0 ? [phrase, ...phrases] : phrases.with(at, phrase);
  };
  if (await change(withPhrase, `Watching for “${name}”.`)) fill(null);
};
nameInput.oninput = alsoInput.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(updatePreview, TYPING_PAUSE);
  if (!saving) tell(outcome, "");
};
// Only when both fields are left, since it rewrites them.
nameInput.onblur = alsoInput.onblur = ({ relatedTarget }) => {
  if (relatedTarget !== nameInput && relatedTarget !== alsoInput) adoptThreshold();
};
byId("phrase-cancel").onclick = () => {
  fill(null);
  nameInput.focus();
};
byId("phrase-reset").onclick = () => {
  if (!confirm("Discard the changes made here, and use the list from the sensor’s settings?")) return;
  save((where) => request("DELETE", "phrases", where), "The list is as in the settings again.");
};
scope.onchange = () => {
  load();
  updatePreview();
};

const listScopes = () => setOptions(scope, [["", "All cameras"], ...cameraNames().map((name) => [name, name])]);
live.addEventListener("state", () => cameraNames().length && listScopes());
live.addEventListener("connected", load);
listScopes();
fill(null);

export function showPhrases(parameters) {
  if (parameters.has("add")) fill({ name: parameters.get("add") });
  load();
}
