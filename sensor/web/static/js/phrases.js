// The Phrases page: whose list is shown, and where that list comes from.

import { remember } from "./address.js";
import { coalesced } from "./api.js";
import { removals } from "./camera_removals.js";
import { titleOf } from "./camera_titles.js";
import { byId, setOptions, setText } from "./dom.js";
import { examples } from "./examples.js";
import { cameraNames, live } from "./live.js";
import { editedName, fill, mayDiscard, typed, update } from "./phrase_form.js";
import "./phrase_list.js";
import { refreshMarks } from "./phrase_marks.js";
import { chooseCamera, inOrder, refresh, say, store } from "./phrase_store.js";
import { plain } from "./picker.js";
import { leaveOut, renewPreview } from "./preview.js";

const REST = 3000; // between looks at what others have saved and marked

const scope = byId("phrase-camera");
let asked = null; // what the address wants in the form, until the list has come

function origin({ inherited, cameras_with_own: own }) {
  if (store.camera) {
    return inherited
      ? "This camera uses the list for all cameras. A change gives it its own."
      : "This camera has its own list.";
  }
  const exceptions = own.length ? ` These cameras have their own list instead: ${own.map(titleOf).join(", ")}.` : "";
  return `${inherited ? "These are the built-in phrases." : "Events are named with these phrases."}${exceptions}`;
}

function render() {
  const { camera, list } = store;
  setText(byId("phrase-origin"), list ? origin(list) : "");
  byId("phrase-general").hidden = !camera || !list || list.inherited;
  byId("phrase-reset").hidden = !list?.edited || Boolean(camera && !list.in_settings);
  leaveOut(camera ? [] : (list?.cameras_with_own ?? []));
}

function obeyAddress() {
  if (!asked || !store.list) return;
  const { name, isListed, events } = asked;
  const { phrases } = store.list;
  const listed = phrases.find((each) => each.name === name) ?? phrases.find((each) => plain(each.name) === plain(name));
  asked = null;
  if (name !== (editedName() ?? typed().name)) {
    if (!mayDiscard()) return update();
    fill(listed ?? null, listed?.name ?? name);
  }
  if (isListed && !listed) say(`“${name}” is not in this list.`);
  examples.add(...events);
  if (events.length) say("Save the phrase to keep these examples.");
}

async function load() {
  if (byId("phrases").hidden) return;
  const { camera } = store;
  try {
    await Promise.all([refresh(), refreshMarks()]);
  } catch (error) {
    if (camera === store.camera && !store.list) setText(byId("phrase-origin"), error.message);
  }
}

function listScopes() {
  const names = new Set([...cameraNames(), store.camera].filter(Boolean));
  setOptions(scope, [["", "All cameras"], ...[...names].map((name) => [name, titleOf(name)])]);
  scope.value = store.camera;
}

function replaceList(question, method, body, success) {
  const replaces = store.list.phrases;
  if (confirm(question)) inOrder((send) => send(method, { ...body, replaces }).then(() => success));
  scope.focus();
}

byId("phrase-general").onclick = () => {
  const { camera } = store;
  const question = `Drop the own list of ${titleOf(camera)}, and use the list for all cameras?`;
  replaceList(question, "PUT", { phrases: null }, `${titleOf(camera)} uses the list for all cameras.`);
};
byId("phrase-reset").onclick = () => {
  const question = "Discard the changes made here, and use the list from the sensor’s settings?";
  replaceList(question, "DELETE", {}, "The list is as in the settings again.");
};
scope.onchange = () => {
  remember({ camera: scope.value });
  chooseCamera(scope.value);
  load();
};
store.addEventListener("change", render);
store.addEventListener("change", obeyAddress);
removals.addEventListener("removed", ({ detail: name }) => {
  if (name !== store.camera) return;
  if (!byId("phrases").hidden) remember({ camera: null }, { replace: true });
  chooseCamera("");
  fill(null);
  listScopes();
});
live.addEventListener("state", listScopes);
live.addEventListener("state", coalesced(load, REST));

export function showPhrases(parameters) {
  const name = parameters.get("edit") ?? parameters.get("add");
  const events = parameters.get("examples")?.split(",") ?? [];
  asked = name && { name, isListed: parameters.has("edit"), events };
  chooseCamera(parameters.get("camera") ?? "");
  listScopes();
  if (asked) obeyAddress();
  else update();
  renewPreview();
  load();
}
