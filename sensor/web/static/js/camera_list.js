// The Cameras page: each camera with its state, and what can be done to it.

import { cameraPath, coalesced, get, request } from "./api.js";
import { openForm, saves } from "./camera_form.js";
import { noteRemoval } from "./camera_removals.js";
import "./camera_search.js";
import { byId, element, keyedList, setText, tell, tellInView } from "./dom.js";
import { cameraState, live, stateClass } from "./live.js";
import { livePicture } from "./picture.js";

const REST = 2000; // between looks at what others have saved
const outcome = byId("cameras-outcome");
const pictures = new Map();
let cameras = [];
let turn = 0; // an answer that was asked for before a change is dropped

async function send(method, path, body, success) {
  tell(outcome, "Applying…", "busy");
  const failure = await request(method, path, {}, body).then(
    () => null,
    (error) => error.message,
  );
  tellInView(outcome, failure ?? success, failure ? "failed" : "done");
  turn += 1;
  await load();
  return !failure;
}

function newItem({ name }) {
  let camera = null;
  const button = (text, onclick) => element("button", { className: "small", type: "button", onclick }, text);
  const [title, state, facts, trouble] = ["h3", "span", "p", "p"].map((tag) => element(tag));
  const input = element("input", { maxLength: 64, required: true, ariaLabel: "New name" });
  const rename = button("Rename", () => showRenaming(true));
  const change = button("Address and login", () => openForm(camera));
  const remove = button("Remove", removeIt);
  const buttons = element("div", { className: "row" }, rename, change, remove);
  const renaming = element(
    "form",
    { className: "row", hidden: true, onsubmit: saveTitle },
    input,
    element("button", { className: "small primary" }, "Save"),
    button("Cancel", () => showRenaming(false)),
    element("p", { className: "hint" }, `Its history, zones and rules stay. Events and MQTT go on using “${name}”.`),
  );
  renaming.addEventListener("keydown", ({ key }) => key === "Escape" && showRenaming(false));
  [facts.className, trouble.className] = ["hint", "failed"];
  const picture = livePicture(() => name, []);
  pictures.set(name, picture);

  function showRenaming(shown) {
    [renaming.hidden, buttons.hidden, input.value] = [!shown, shown, camera.title];
    if (shown) input.select();
    else rename.focus();
  }
  async function saveTitle(event) {
    event.preventDefault();
    const wanted = input.value.trim();
    if (await send("PUT", cameraPath(name, "title"), { title: wanted }, `Renamed to ${wanted}.`)) showRenaming(false);
  }
  async function removeIt() {
    const question = `Remove ${camera.title}, with its login, zones and phrases? Its events, clips and marks stay.`;
    if (!confirm(question) || !(await send("DELETE", cameraPath(name), null, `Removed ${camera.title}.`))) return;
    noteRemoval(name);
    byId("camera-list").focus();
  }
  function update(latest) {
    camera = latest;
    const now = live.state?.cameras.find((each) => each.name === name) ?? { state: "connecting" };
    const isOwn = camera.origin === "console";
    setText(title, camera.title);
    state.className = stateClass(now);
    setText(state, cameraState(now));
    const alias = camera.title !== name && `“${name}” in events`;
    const more = [camera.record_source && "records a larger stream", alias, !isOwn && "from the settings"];
    setText(facts, [camera.source, ...more.filter(Boolean)].join(" · "));
    setText(trouble, now.reason ?? "");
    change.hidden = remove.hidden = !isOwn;
  }
  const about = element("div", {}, element("header", { className: "row" }, title, state), facts, trouble);
  const thumbnail = element("div", { className: "picture" }, picture.frame);
  return { update, node: element("li", { ariaLabel: name }, thumbnail, about, buttons, renaming) };
}

const list = keyedList(byId("camera-list"), ({ name }) => name, newItem);

async function load() {
  if (byId("setup").hidden) return;
  const asked = turn;
  const answer = await get("cameras").catch(() => null); // the banner tells of a lost connection
  if (!answer || asked !== turn) return;
  list((cameras = answer.cameras));
  for (const [name, picture] of pictures) {
    if (cameras.some((camera) => camera.name === name)) continue;
    picture.stop();
    pictures.delete(name);
  }
  byId("cameras-none").hidden = cameras.length > 0;
}

saves.addEventListener("saved", ({ detail }) => {
  tellInView(outcome, detail.words, "done");
  turn += 1;
  load();
});
live.addEventListener("state", () => list(cameras));
live.addEventListener("state", coalesced(load, REST));

export const showCameras = load;
