// One camera's zones, masks and lines: their list, and saving them.

import { cameraPath, get, request } from "./api.js";
import { byId, element, setOptions, setText, tell } from "./dom.js";
import { Drawing } from "./drawing.js";
import { cameraNames, live } from "./live.js";
import { plain } from "./picker.js";

const HELP = {
  drawing:
    "Click each corner, then the first one again. Keys: arrows move (Shift for more), Space adds, Enter finishes.",
  line: "Click its two ends, on the ground where feet pass. Keys: arrows move (Shift for more), Space adds an end.",
  editing: "Drag a corner to move it. Keys: Tab chooses a corner, arrows move it, Delete removes it.",
  empty: "The whole picture counts. Draw a zone or a mask to change that.",
};

const KINDS = ["zone", "mask", "line"];

const chooser = byId("zone-camera");
const outcome = byId("zone-outcome");
const drawing = new Drawing(byId("drawing"), () => camera);
let camera = "";
let saved = null; // the areas as JSON; null until they are loaded
let listed = [];
let stored = {}; // the settings that the drawing began from
let replaces = {}; // those that a save may replace

const path = () => cameraPath(camera, "zones");
const isUnsaved = () => saved !== null && JSON.stringify(drawing.areas) !== saved;
const hasWork = () => isUnsaved() || drawing.draft !== null;

function adopt({ zones, masks, lines, edited }) {
  stored = replaces = { zones, masks, lines };
  const areas = [
    ...Object.entries(zones).map(([name, points]) => ({ kind: "zone", name, points })),
    ...masks.map((points, index) => ({ kind: "mask", name: `mask ${index + 1}`, points })),
    ...Object.entries(lines).map(([name, points]) => ({ kind: "line", name, points })),
  ];
  saved = JSON.stringify(areas);
  byId("zone-reset").hidden = !edited;
  drawing.show(structuredClone(areas));
}

function item(area) {
  const rename = (event) => {
    area.name = event.target.value.trim();
    drawing.render();
  };
  const remove = () => {
    drawing.show(drawing.areas.filter((other) => other !== area));
    byId("zone-add").focus();
  };
  const name =
    area.kind !== "mask"
      ? element("input", { value: area.name, maxLength: 64, ariaLabel: `Name of the ${area.kind}`, oninput: rename })
      : element("span", { className: "entry" }, area.name);
  const button = element("button", { className: "remove", ariaLabel: `Remove ${area.name}`, onclick: remove }, "×");
  return element("li", {}, element("i", { className: `swatch ${area.kind}` }), name, button);
}

function render() {
  const { areas, draft } = drawing;
  if (areas.length !== listed.length || areas.some((area, index) => area !== listed[index])) {
    const justDrawn = isUnsaved() && areas.length > listed.length;
    byId("area-list").replaceChildren(...areas.map(item));
    listed = [...areas];
    if (justDrawn) byId("area-list").lastChild.querySelector("input")?.select();
  }
  for (const tool of ["undo", "cancel", "finish"]) byId(`drawing-${tool}`).hidden = !draft;
  byId("drawing-finish").disabled = !drawing.canFinish;
  byId("drawing-finish").hidden ||= draft.kind === "line";
  for (const kind of KINDS) byId(`${kind}-add`).disabled = saved === null || Boolean(draft);
  byId("zone-save").disabled = byId("zone-discard").disabled = !isUnsaved() || Boolean(draft);
  setText(
    byId("drawing-help"),
    HELP[draft?.kind === "line" ? "line" : draft ? "drawing" : areas.length ? "editing" : "empty"],
  );
  tell(outcome, isUnsaved() ? "Not saved yet." : "");
}

async function load() {
  camera = chooser.value;
  saved = null;
  drawing.show([]);
  if (!camera) return;
  const asked = camera;
  try {
    const answer = await get(path());
    if (asked === camera && saved === null) adopt(answer);
  } catch (error) {
    tell(outcome, error.message, "failed");
  }
}

async function send(method, body) {
  tell(outcome, "Applying…", "busy");
  byId("zones").inert = true;
  try {
    adopt(await request(method, path(), {}, body));
    tell(outcome, "Saved, and in use.", "done");
  } catch (error) {
    const stale = error.status === 409;
    if (stale) replaces = await get(path()).catch(() => replaces);
    tell(outcome, `${error.message}${stale ? " Save again to replace theirs, or discard yours." : ""}`, "failed");
  }
  byId("zones").inert = false;
  byId("zone-add").focus({ preventScroll: true });
}

function begin(kind) {
  let number = 1;
  while (drawing.areas.some(({ name }) => name === `${kind} ${number}`)) number += 1;
  drawing.begin(kind, `${kind} ${number}`);
}

byId("zone-save").onclick = () => {
  const [zones, masks, lines] = KINDS.map((kind) => drawing.areas.filter((area) => area.kind === kind));
  for (const areas of [zones, lines]) {
    const names = new Set(areas.map(({ name }) => plain(name)));
    if (names.size < areas.length || names.has(""))
      return tell(outcome, `Give each ${areas[0].kind} its own name.`, "failed");
  }
  const named = (areas) => Object.fromEntries(areas.map(({ name, points }) => [name, points]));
  const drawn = { zones: named(zones), masks: masks.map((mask) => mask.points), lines: named(lines) };
  // Only what was changed here, so that someone else's line outlasts this zone.
  const changed = Object.keys(drawn).filter((key) => JSON.stringify(drawn[key]) !== JSON.stringify(stored[key]));
  const part = (settings) => Object.fromEntries(changed.map((key) => [key, settings[key]]));
  if (changed.length) send("PUT", { ...part(drawn), replaces: part(replaces) });
  else load();
};
byId("zone-reset").onclick = () => confirm("Discard the zones, masks and lines drawn here?") && send("DELETE");
byId("zone-discard").onclick = load;
for (const kind of KINDS) byId(`${kind}-add`).onclick = () => begin(kind);
for (const tool of ["undo", "cancel", "finish"]) byId(`drawing-${tool}`).onclick = () => drawing[tool]();
chooser.onchange = () => {
  if (hasWork() && !confirm("Discard the unsaved changes?")) chooser.value = camera;
  else load();
};
drawing.addEventListener("change", render);
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
live.addEventListener("state", () => {
  if (cameraNames().length)
    setOptions(
      chooser,
      cameraNames().map((name) => [name, name]),
    );
  if (chooser.value !== camera) load();
});
live.addEventListener("connected", () => saved === null && load());
render();

export function showZones() {
  if (!hasWork()) load();
}
