// The listed phrases, each with its record of marks and the threshold that those suggest.

import { chip } from "./cards.js";
import { arrange, byId, element, setText } from "./dom.js";
import { counted, percent } from "./format.js";
import { edit, editedName, editor } from "./phrase_form.js";
import { marks } from "./phrase_marks.js";
import { inOrder, replacing, store } from "./phrase_store.js";
import { plain } from "./picker.js";

const list = byId("phrase-list");
let rows = new Map(); // by what they show, so that an unchanged one keeps the focus

async function change(row, old, phrase, success) {
  if (row.ariaBusy) return;
  row.ariaBusy = "true";
  await inOrder((send) => send("PUT", replacing(old, phrase)).then(() => success));
  row.ariaBusy = null;
  if (document.activeElement === document.body) list.focus({ preventScroll: true });
}

function advice(row, phrase, { threshold, removes, loses }) {
  const success = `“${phrase.name}” now fires from ${percent(threshold)}.`;
  const onclick = () => change(row, phrase, { ...phrase, threshold }, success);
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
  const remove = () => change(row, phrase, null, `Removed “${phrase.name}”.`);
  row.append(
    element("button", { className: "entry", title: "Change this phrase", onclick }, words, threshold),
    element("button", { className: "remove", ariaLabel: `Remove ${phrase.name}`, onclick: remove }, "×"),
  );
  if (fault) row.append(element("p", { className: "advice hint" }, `Set aside: ${fault}.`));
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
  arrange(list, [...rows.values()]);
  const extras = (store.list?.for_rules ?? []).map(({ name, rules }) => {
    const record = records.get(plain(name));
    return `“${name}” (${rules.join(", ")}${record ? `; ${record.right} right, ${record.wrong} wrong` : ""})`;
  });
  setText(byId("phrase-extras"), `Also watched for, because a rule names it: ${extras.join(", ")}.`);
  byId("phrase-extras").hidden = !extras.length;
}

for (const source of [store, marks, editor]) source.addEventListener("change", render);
