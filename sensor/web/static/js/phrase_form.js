// The form that adds or changes one phrase.

import { remember } from "./address.js";
import { titleOf } from "./camera_titles.js";
import { byId, setText } from "./dom.js";
import { examples } from "./examples.js";
import { percent } from "./format.js";
import { hush, inOrder, listedPhrase, replacing, store } from "./phrase_store.js";
import { plain } from "./picker.js";
import { chosenThreshold, preview, setThreshold } from "./preview.js";

const TYPING_PAUSE = 700;
const NUMBER = /^([-+]?\d*[.,]?\d+(?:e[-+]?\d+)?) ?(%?)$/i;

const form = byId("phrase-form");
const { phrase: nameInput, also: alsoInput } = form.elements;
// `old` is the listed phrase that it changes, `began` the form before the changes, and `theirs` a clashing version.
let session = null;
let typing = null;

export const editor = new EventTarget(); // it emits "change"
export const editedName = () => session.old?.name ?? null;

const tidy = (text) => text.normalize().trim().split(/\s+/).join(" ");
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
export const isUntouched = () => same(typed(), session.began);

export function typed() {
  const [name = "", ...rest] = `${nameInput.value}|${alsoInput.value}`.split("|").map(tidy);
  const numbers = rest.filter((cell) => NUMBER.test(cell));
  const also = rest.filter((cell) => cell && !numbers.includes(cell));
  return { name, also, numbers, threshold: chosenThreshold(), examples: examples.list };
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

export function update() {
  clearTimeout(typing);
  const { name, also } = typed();
  const { old, theirs } = session;
  preview(name ? { q: name, also, example: examples.list, camera: store.camera } : null);
  const title = old ? `Change “${old.name}”` : "Add a phrase";
  setText(byId("phrase-form-title"), store.camera ? `${title} for ${titleOf(store.camera)}` : title);
  setText(byId("phrase-save"), theirs ? "Replace theirs with mine" : "Save phrase");
  byId("phrase-cancel").hidden = !old && !name;
  if (!byId("phrases").hidden && store.list)
    remember({ edit: old?.name, add: old ? null : name, examples: null }, { replace: true });
  editor.dispatchEvent(new Event("change"));
}

/** Takes a listed phrase, or null and perhaps the name of a new one. */
export function fill(old, name = old?.name ?? "") {
  nameInput.value = name;
  alsoInput.value = old?.also.join(" | ") ?? "";
  setThreshold(old?.threshold ?? null);
  examples.show(old?.examples ?? []);
  session = { old, began: typed(), camera: store.camera };
  update();
}

export function edit(phrase) {
  if (!session.sent?.some((each) => same(each, typed())) && !isUntouched())
    if (!confirm("Discard the phrase that is not saved?")) return;
  fill(phrase);
  hush();
  nameInput.focus();
}

/** An untouched form follows the list. One with work in it keeps that, also for another camera. */
function followList() {
  const { old, camera } = session;
  if (!store.list) return;
  const now = listedPhrase(old?.name);
  if (old && isUntouched() && (!same(now, old) || camera !== store.camera)) return fill(now);
  if (camera !== store.camera) session = { old: now, began: session.began, camera: store.camera };
  update();
}

/** What the save replaces. After a clash, that is their version of whatever was changed here. */
function replaced({ old, theirs, added }, phrase) {
  if (!theirs) return old ?? (added?.name === phrase.name ? added : null);
  if (phrase.name !== old.name) return theirs;
  const field = (name) => (same(phrase[name], old[name]) ? old : theirs)[name];
  return { ...old, also: field("also"), threshold: field("threshold") };
}

function noteClash(saving, error) {
  const theirs = error.answer.current.phrases.find(({ name }) => name === saving.old.name);
  if (!theirs) Object.assign(saving, { old: null, theirs: null });
  else saving.theirs = theirs;
  const threshold = theirs && (theirs.threshold === null ? "the default threshold" : percent(theirs.threshold));
  error.message += theirs
    ? ` Theirs is “${[theirs.name, ...theirs.also].join(" | ")}” at ${threshold}.`
    : " Save again to add it anew.";
  update();
}

async function save(saving, sent, send) {
  const { name, also, numbers, threshold } = sent;
  const old = replaced(saving, sent);
  const twin = saving.camera === store.camera && store.list?.phrases.find((other) => plain(other.name) === plain(name));
  if (twin && name !== old?.name && twin.name !== old?.name)
    throw new Error(`“${twin.name}” is in the list already. Choose it there to change it.`);
  // New words go as text, so that the sensor checks them as it does a line of a file.
  const isKnown = name === old?.name && same(also, old.also) && !numbers.length;
  const text = [name, ...also, ...(numbers.length ? numbers : [threshold])].join("|");
  const phrase = { ...(isKnown ? { name, also, threshold } : { text }), examples: sent.examples };
  try {
    await send("PUT", replacing(old, phrase));
  } catch (error) {
    if (error.answer?.current && saving.old) noteClash(saving, error);
    else if (typed().name !== name) error.message = `“${name}”: ${error.message}`;
    saving.sent = [];
    throw error;
  }
  const saved = { name, also, threshold, examples: sent.examples };
  const goesOn = saving.old || (saving === session && typed().name === name);
  Object.assign(saving, { old: goesOn ? saved : null, added: saved, theirs: null, began: sent });
  if (saving !== session) return `Watching for “${name}”.`;
  if (isUntouched()) fill(null);
  else update();
  return `Watching for “${name}”.${saving === session ? " What you have typed since is not saved yet." : ""}`;
}

form.onsubmit = (event) => {
  event.preventDefault();
  adoptThreshold();
  const [saving, sent] = [session, typed()];
  (saving.sent ??= []).push(sent);
  inOrder((send) => save(saving, sent, send));
};
nameInput.oninput = alsoInput.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(update, TYPING_PAUSE);
  hush();
};
// Only when both fields are left, since it rewrites them.
nameInput.onblur = alsoInput.onblur = ({ relatedTarget }) => {
  if (relatedTarget === nameInput || relatedTarget === alsoInput) return;
  adoptThreshold();
  update();
};
byId("phrase-cancel").onclick = () => {
  fill(null);
  hush();
  nameInput.focus();
};
examples.addEventListener("change", update);
store.addEventListener("change", followList);
fill(null);
