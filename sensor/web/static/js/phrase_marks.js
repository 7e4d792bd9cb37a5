// The marks that the sensor was taught with, and each phrase's record. It emits "change".

import { get, request } from "./api.js";
import { cameraLabel } from "./camera_titles.js";
import { chip } from "./cards.js";
import { arrange, byId, element, setText, tell } from "./dom.js";
import { moment, percent } from "./format.js";
import { editedName, editor } from "./phrase_form.js";
import { store } from "./phrase_store.js";
import { plain } from "./picker.js";
import { thumbnail } from "./examples.js";

const PAGE = 12;

let all = [];
let shown = PAGE;
let rows = new Map();
let asked = 0;

export const marks = Object.assign(new EventTarget(), { records: [] });

export async function refreshMarks() {
  const [turn, where] = [++asked, { camera: store.camera }];
  const [listing, { records }] = await Promise.all([get("marks", where), get("marks/records", where)]);
  if (turn !== asked) return;
  all = listing.marks;
  marks.records = records;
  render();
  marks.dispatchEvent(new Event("change"));
}

function item(mark) {
  const verdict = mark.right ? "right" : "wrong";
  async function undo({ target }) {
    target.disabled = true;
    try {
      await request("DELETE", `marks/${mark.mark}`);
      tell(byId("marks-outcome"), `Took back the mark that “${mark.phrase}” was ${verdict}.`, "done");
      await refreshMarks();
    } catch (error) {
      tell(byId("marks-outcome"), error.message, "failed");
    }
    target.disabled = false;
    byId("mark-list").focus({ preventScroll: true });
  }
  const facts = element("span", { className: "facts" }, cameraLabel(mark.camera), ` · marked ${moment(mark.at_utc)}`);
  const chips = element(
    "span",
    { className: "chips" },
    chip(verdict, verdict),
    mark.score !== null && chip(percent(mark.score)),
    !mark.in_force && chip("not in force: old address", "doubt"),
  );
  return element(
    "li",
    {},
    thumbnail(mark.picture),
    element("span", { className: "words" }, element("strong", {}, mark.phrase), chips, facts),
    element("button", { className: "small", ariaLabel: `Undo: ${mark.phrase} was ${verdict}`, onclick: undo }, "Undo"),
  );
}

function render() {
  const phrase = editedName();
  const chosen = all.filter((mark) => !phrase || plain(mark.phrase) === plain(phrase));
  const keyed = chosen.slice(0, shown).map((mark) => [JSON.stringify(mark), mark]);
  rows = new Map(keyed.map(([key, mark]) => [key, rows.get(key) ?? item(mark)]));
  arrange(byId("mark-list"), [...rows.values()]);
  setText(byId("marks-title"), phrase ? `Marks of “${phrase}”` : "Marks");
  byId("marks-none").hidden = chosen.length > 0;
  byId("marks-more").hidden = chosen.length <= shown;
}

byId("marks-more").onclick = () => {
  shown *= 2;
  render();
};
editor.addEventListener("change", render);
