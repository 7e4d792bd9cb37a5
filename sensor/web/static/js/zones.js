// The Zones page. Each camera's unsaved work waits while another is shown.

import { place, remember } from "./address.js";
import { coalesced, inTurn } from "./api.js";
import { removals } from "./camera_removals.js";
import { titleOf } from "./camera_titles.js";
import { byId, element, setOptions, setText, tell } from "./dom.js";
import { Drawing } from "./drawing.js";
import { cameraNames, live } from "./live.js";
import { plain } from "./picker.js";
import { KINDS, nextName, Sheet } from "./sheet.js";
import { loadStates } from "./states.js";
import { guardWork } from "./unsaved.js";

const HELP = {
  drawing: ["Click each corner, then Finish.", "Arrows move (Shift for more), Space adds a corner, Enter finishes."],
  line: ["Click its two ends, on the ground where feet pass.", "Arrows move (Shift for more), Space adds an end."],
  editing: [
    "Choose a shape, then drag it or a corner. Press + for another corner.",
    "Tab chooses, arrows move, Delete removes a corner.",
  ],
  empty: ["The whole picture counts. Draw a zone or a mask to change that.", ""],
};
const REST = 2000; // between looks at what others have saved

const chooser = byId("zone-camera");
const outcome = byId("zone-outcome");
const drawing = new Drawing(byId("drawing"));
const sheets = new Map();
const queue = inTurn();
let camera = ""; // that is shown
let sheet = new Sheet("");
let listed = [];
let news = null; // how the last request went, until the next change

function item(area) {
  const rename = (event) => {
    area.name = event.target.value.trim();
    drawing.render();
  };
  const remove = () => {
    sheet.areas = sheet.areas.filter((other) => other !== area);
    drawing.render();
    byId("zone-save").focus();
  };
  const name =
    area.kind !== "mask"
      ? element("input", { value: area.name, maxLength: 64, ariaLabel: `Name of the ${area.kind}`, oninput: rename })
      : element("span", { className: "entry" }, area.name);
  const button = element("button", { className: "remove", ariaLabel: `Remove ${area.name}`, onclick: remove }, "×");
  const row = element("li", {}, element("i", { className: `swatch ${area.kind}` }), name, button);
  for (const type of ["pointerdown", "focusin"]) row.addEventListener(type, () => drawing.choose(area));
  return row;
}

function listAreas({ areas }) {
  if (areas.length === listed.length && areas.every((area, index) => area === listed[index])) return;
  const list = byId("area-list");
  const focused = [...list.children].findIndex((row) => row.contains(document.activeElement));
  list.replaceChildren(...areas.map(item));
  listed = [...areas];
  list.children[focused]?.querySelector("input")?.focus();
}

function showChoice() {
  listed.forEach((area, index) => byId("area-list").children[index].classList.toggle("chosen", area === drawing.chosen?.area));
  byId("corner-remove").disabled = !drawing.canRemoveCorner;
  byId("corner-remove").hidden = !sheet.areas.length || Boolean(sheet.draft);
}

function report() {
  const others = [...sheets].filter(([name, each]) => name !== camera && each.isUnsaved).map(([name]) => name);
  if (queue.busy) tell(outcome, "Applying…", "busy");
  else if (news) tell(outcome, ...news);
  else if (sheet.isUnsaved) tell(outcome, "Not saved yet.");
  else tell(outcome, others.length ? `Not saved yet: ${others.map(titleOf).join(", ")}.` : "");
}

function render() {
  const { areas, draft, stored } = sheet;
  listAreas(sheet);
  showChoice();
  for (const tool of ["undo", "cancel", "finish"]) byId(`drawing-${tool}`).hidden = !draft;
  byId("drawing-finish").disabled = !drawing.canFinish;
  byId("drawing-finish").hidden ||= draft.kind === "line";
  for (const kind of KINDS) Object.assign(byId(`${kind}-add`), { disabled: !stored, hidden: Boolean(draft) });
  byId("zoom-out").disabled = !drawing.canZoom(-1);
  byId("zoom-in").disabled = !drawing.canZoom(1);
  byId("zone-save").disabled = byId("zone-discard").disabled = !sheet.isUnsaved || Boolean(draft);
  setText(byId("zone-save"), sheet.clashes.length ? "Replace theirs with mine" : "Save zones");
  byId("zone-reset").hidden = !stored?.edited;
  byId("zone-ignored").hidden = !stored?.proposer_ignores;
  const [help, keys] = HELP[draft?.kind === "line" ? "line" : draft ? "drawing" : areas.length ? "editing" : "empty"];
  setText(byId("drawing-help").firstChild, help);
  setText(byId("drawing-help").lastChild, keys && ` Keys: ${keys}`);
  report();
}

/** Shows the sheet anew, and keeps the news. */
function redraw(said = news) {
  drawing.render();
  news = said;
  report();
}

async function load(asked = sheet) {
  if (byId("zones").hidden || !camera || queue.busy) return;
  loadStates(camera);
  try {
    if ((await asked.refresh()) && asked === sheet) drawing.render();
  } catch (error) {
    if (!asked.stored) redraw([error.message, "failed"]); // later on, the banner tells of a lost connection
  }
}

/** `job` gives the words for its success. */
async function send(job) {
  const [name, sent] = [camera, sheet];
  const done = queue(() => job(sent));
  report();
  const [words, kind] = await done.then(
    (success) => (sent.isUnsaved ? ["Saved, but not what you have changed since.", ""] : [success, "done"]),
    (error) => [error.message, "failed"],
  );
  loadStates(camera);
  redraw([name === camera ? words : `${titleOf(name)}: ${words}`, kind]);
  if (!sent.hasWork || kind === "failed") outcome.scrollIntoView({ block: "nearest" });
  if (document.activeElement === document.body) byId("zone-add").focus({ preventScroll: true });
}

async function save(sent) {
  for (const kind of ["zone", "line"]) {
    const names = sent.areas.filter((area) => area.kind === kind).map(({ name }) => plain(name));
    if (new Set(names).size < names.length || names.includes("")) throw new Error(`Give each ${kind} its own name.`);
  }
  const joined = await sent.save().catch((error) => {
    const names = sent.clashes.map(([, name]) => `“${name}”`).join(", ");
    const shown = sent.rivals.length ? " Theirs is dashed on the picture." : "";
    if (error.status === 409 && names)
      error.message += `${shown} Replace their ${names}, rename yours, or discard yours.`;
    throw error;
  });
  const saved = sent.stored.proposer_ignores ? "Saved, for actors and rules only." : "Saved, and in use.";
  return joined ? `${saved} Someone else’s changes are kept too.` : saved;
}

function show() {
  const hasNone = Boolean(live.state?.ready) && !cameraNames().length;
  for (const part of [chooser, ...byId("zones").querySelectorAll(".panel")]) part.hidden = hasNone;
  byId("zone-no-camera").hidden = !hasNone;
  // Back changes the address a moment before the page hears of it, so the address is asked and not overwritten.
  const { page, parameters } = place();
  if (page !== "zones" || !cameraNames().length) return;
  const wanted = parameters.get("camera") ?? "";
  setOptions(
    chooser,
    cameraNames().map((name) => [name, titleOf(name)]),
  );
  const name = [wanted, camera].find((each) => cameraNames().includes(each)) ?? cameraNames()[0];
  const missing = wanted && wanted !== name && `There is no camera “${wanted}”, so this is ${titleOf(name)}.`;
  remember({ camera: (chooser.value = name) }, { replace: true });
  if (name !== camera) {
    if (!sheets.has(name)) sheets.set(name, new Sheet(name));
    [camera, sheet] = [name, sheets.get(name)];
    drawing.show(sheet, camera);
    load();
  }
  if (missing) redraw([missing, "failed"]);
}

byId("zone-save").onclick = () => send(save);
byId("zone-reset").onclick = () =>
  confirm(`Discard all that was drawn here for ${titleOf(camera)}, and use the settings file’s zones, masks and lines?`) &&
  send((sent) => sent.reset().then(() => "They are as in the settings file again."));
byId("zone-discard").onclick = () => {
  sheet.discard();
  drawing.render();
  byId("zone-add").focus({ preventScroll: true });
  load();
};
for (const kind of KINDS) byId(`${kind}-add`).onclick = () => drawing.begin(kind, nextName(kind, sheet.areas));
for (const tool of ["undo", "cancel", "finish"]) byId(`drawing-${tool}`).onclick = () => drawing[tool]();
byId("corner-remove").onclick = () => drawing.removeCorner();
byId("zoom-in").onclick = () => drawing.zoom(1);
byId("zoom-out").onclick = () => drawing.zoom(-1);
chooser.onchange = () => {
  remember({ camera: chooser.value });
  show();
};
drawing.addEventListener("change", () => {
  news = null;
  render();
});
drawing.addEventListener("finished", () => byId("area-list").lastChild.querySelector("input")?.select());
drawing.addEventListener("chosen", showChoice);
guardWork("Zones", () => [...sheets.values()].some((each) => each.hasWork));
removals.addEventListener("removed", ({ detail: name }) => {
  sheets.delete(name);
  if (name === camera) drawing.show((sheet = new Sheet("")), (camera = ""));
  report();
  show();
});
live.addEventListener("state", show);
live.addEventListener("state", coalesced(() => load(), REST));
drawing.show(sheet, camera);

export function showZones() {
  show();
  load();
}
