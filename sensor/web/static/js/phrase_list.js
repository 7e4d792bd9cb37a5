// The listed phrases, each with its record of marks and the threshold that those suggest.

import { chip } from "./cards.js";
import { arrange, byId, element, setText } from "./dom.js";
import { isEvent } from "./examples.js";
import { counted, percent } from "./format.js";
import { edit, editedName, editor } from "./phrase_form.js";
import { marks } from "./phrase_marks.js";
import { inOrder, listedPhrase, replacing, store } from "./phrase_store.js";
import { plain } from "./picker.js";
import { reworded } from "./refusals.js";

const list = byId("phrase-list");
let rows = new Map(); // by what they show, so that an unchanged one keeps the focus
let removed = []; // each with its `phrase`, the `camera` whose list it was in, the `index` of its row, and that `row`

/** `job` is as for `inOrder`. */
async function change(row, job) {
  if (row.ariaBusy) return;
  row.ariaBusy = "true";
  await inOrder(job);
  row.ariaBusy = null;
  if (document.activeElement === document.body) list.focus({ preventScroll: true });
}

/** The row that takes a removed phrase's place, until it is listed again or another list is shown. */
function removedItem(phrase) {
  const row = element("li", { className: "removed hint" }, element("span", {}, `Removed “${phrase.name}”.`));
  const { camera } = store;
  async function undo(send) {
    const replaces = camera === store.camera && store.list ? store.list.phrases : [];
    const index = [...list.children].filter((each) => each === row || !each.matches(".removed")).indexOf(row);
    await send("PUT", { replaces, phrases: replaces.toSpliced(index, 0, phrase) });
    return `Watching for “${phrase.name}” again.`;
  }
  const onclick = () => change(row, undo);
  row.append(element("button", { className: "small quiet", ariaLabel: `Undo: remove ${phrase.name}`, onclick }, "Undo"));
  return row;
}

function remove(row, phrase) {
  // The console may not name a file, so it cannot give one back.
  const canUndo = (phrase.examples ?? []).every(isEvent);
  if (!canUndo && !confirm(`Remove “${phrase.name}”? Only the settings file can give it its example files again.`)) return;
  const { camera } = store;
  const entry = { phrase, camera, index: [...list.children].indexOf(row), row: removedItem(phrase) };
  change(row, async (send) => {
    await send("PUT", replacing(phrase, null));
    if (canUndo) removed = [...removed, entry].sort((a, b) => a.index - b.index);
    render();
    return `Removed “${phrase.name}”.`;
  });
}

function advice(row, phrase, { threshold, removes, loses }) {
  const success = `“${phrase.name}” now fires from ${percent(threshold)}.`;
  const onclick = () => change(row, (send) => send("PUT", replacing(phrase, { ...phrase, threshold })).then(() => success));
  const cost = loses ? counted(loses, "right one") : "no right one";
  const ariaLabel = `Use ${percent(threshold)} for ${phrase.name}`;
  return element(
    "p",
    { className: "advice hint" },
    element("span", {}, `At ${percent(threshold)} it drops ${counted(removes, "wrong one")} and ${cost}.`),
    element("button", { className: "small", ariaLabel, onclick }, `Use ${percent(threshold)}`),
  );
}

function item(phrase, record, fault) {
  const row = element("li");
  const notes = [
    phrase.also.join(" | "),
    phrase.examples?.length && counted(phrase.examples.length, "example"),
    record && `${record.right} right, ${record.wrong} wrong`,
  ];
  const words = element("span", {}, phrase.name, ...notes.map((text) => text && element("small", {}, text)));
  const threshold = phrase.threshold !== null && chip(percent(phrase.threshold));
  const onclick = () => edit(phrase);
  const onRemove = () => remove(row, phrase);
  row.append(
    element("button", { className: "entry", title: "Change this phrase", onclick }, words, threshold),
    element("button", { className: "remove", ariaLabel: `Remove ${phrase.name}`, onclick: onRemove }, "×"),
  );
  if (fault) row.append(element("p", { className: "advice hint" }, `Set aside: ${reworded(fault)}.`));
  if (record?.suggestion && record.suggestion.threshold !== phrase.threshold)
    row.append(advice(row, phrase, record.suggestion));
  return row;
}

function render() {
  const records = new Map(marks.records.map((record) => [plain(record.phrase), record]));
  const faults = new Map(Object.entries(store.list?.set_aside ?? {}));
  const entries = (store.list?.phrases ?? []).map((phrase) => {
    const record = records.get(plain(phrase.name));
    const fault = faults.get(phrase.name);
    const key = JSON.stringify([phrase, record, fault]);
    const row = rows.get(key) ?? item(phrase, record, fault);
    row.firstChild.ariaCurrent = String(phrase.name === editedName());
    return [key, row];
  });
  rows = new Map(entries);
  const nodes = [...rows.values()];
  removed = removed.filter(({ camera, phrase }) => camera === store.camera && !listedPhrase(phrase.name));
  for (const { index, row } of removed) nodes.splice(index, 0, row);
  arrange(list, nodes);
  const extras = (store.list?.for_rules ?? []).map(({ name, rules }) => {
    const record = records.get(plain(name));
    return `“${name}” (${rules.join(", ")}${record ? `; ${record.right} right, ${record.wrong} wrong` : ""})`;
  });
  setText(byId("phrase-extras"), `Also watched for, because a rule names it: ${extras.join(", ")}.`);
  byId("phrase-extras").hidden = !extras.length;
}

for (const source of [store, marks, editor]) source.addEventListener("change", render);
