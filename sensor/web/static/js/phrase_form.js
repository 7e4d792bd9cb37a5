// The form that adds or changes one phrase.

import { remember } from "./address.js";
import { titleOf } from "./camera_titles.js";
import { byId, setText } from "./dom.js";
import { examples } from "./examples.js";
import { counted, percent } from "./format.js";
import { CLASH_ADVICE, merged, mergedMembers, same } from "./merging.js";
import { hasUnsent, hush, inOrder, listedPhrase, replacing, store } from "./phrase_store.js";
import { plain } from "./picker.js";
import { chosenThreshold, preview, setThreshold } from "./preview.js";
import { guardWork } from "./unsaved.js";

const TYPING_PAUSE = 700;
const NUMBER = /^([-+]?\d*[.,]?\d+(?:e[-+]?\d+)?) ?(%?)$/i;

const form = byId("phrase-form");
const { phrase: nameInput, also: alsoInput } = form.elements;
// `old` is the listed phrase that it changes, `began` the form before the changes, and `clashed` says that a
// save was refused for someone else's.
let session = null;
let typing = null;

export const editor = new EventTarget(); // it emits "change"
export const editedName = () => session.old?.name ?? null;

const tidy = (text) => text.normalize().trim().split(/\s+/).join(" ");
export const isUntouched = () => same(typed(), session.began);
const isUnsaved = () => !isUntouched() && !session.sent?.some((each) => same(each, typed()));
export const mayDiscard = () => !isUnsaved() || confirm("Discard the phrase that is not saved?");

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
  const { old, clashed } = session;
  preview(name ? { q: name, also, example: examples.list, camera: store.camera } : null);
  const title = old ? `Change “${old.name}”` : "Add a phrase";
  setText(byId("phrase-form-title"), store.camera ? `${title} for ${titleOf(store.camera)}` : title);
  setText(byId("phrase-save"), clashed ? "Replace theirs with mine" : "Save phrase");
  byId("phrase-cancel").hidden = !old && !name;
  if (!byId("phrases").hidden && store.list)
    remember({ edit: old?.name, add: old ? null : name, examples: null }, { replace: true });
  editor.dispatchEvent(new Event("change"));
}

function write({ name, also = [], threshold = null, examples: list = [] }) {
  nameInput.value = name;
  alsoInput.value = also.join(" | ");
  setThreshold(threshold);
  examples.show(list);
}

/** Takes a listed phrase, or null and perhaps the name of a new one. */
export function fill(old, name = old?.name ?? "") {
  write({ ...old, name });
  session = { old, began: typed(), camera: store.camera };
  update();
}

export function edit(phrase) {
  if (!mayDiscard()) return;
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

function described({ name, also, threshold, examples: list = [] }) {
  const level = threshold === null ? "the default threshold" : percent(threshold);
  return `“${[name, ...also].join(" | ")}” at ${level}, with ${list.length ? counted(list.length, "example") : "no examples"}`;
}

/** What was changed here stays, and the rest of the form becomes theirs. The next save replaces their phrase. */
function takeUp(theirs) {
  const [seen, mine] = [session.old, typed()];
  const field = (name) => merged(seen[name], mine[name], theirs[name]);
  write(theirs);
  Object.assign(session, { old: theirs, began: typed(), clashed: true });
  const list = mergedMembers(seen.examples, mine.examples, theirs.examples);
  write({ name: mine.name, also: field("also"), threshold: field("threshold"), examples: list });
}

function noteClash(saving, error) {
  const theirs = error.answer.current.phrases.find(({ name }) => name === saving.old.name);
  if (theirs && described(theirs) === described(saving.old) && same(theirs.examples ?? [], saving.old.examples ?? []))
    return; // it is the new name that clashes
  error.message += theirs ? ` Theirs is ${described(theirs)}.` : "";
  if (saving !== session) return;
  if (theirs) takeUp(theirs);
  else Object.assign(session, { old: null, clashed: false });
  error.message += theirs ? ` ${CLASH_ADVICE}` : " Save again to add it anew.";
  update();
}

async function save(saving, sent, send) {
  const { name, also, numbers, threshold } = sent;
  const old = saving.old ?? (saving.added?.name === name ? saving.added : null);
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
  Object.assign(saving, { old: goesOn ? saved : null, added: saved, clashed: false, began: sent });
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
  byId("phrase-outcome").scrollIntoView({ block: "nearest" });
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
guardWork("Phrases", () => isUnsaved() || hasUnsent());
fill(null);
