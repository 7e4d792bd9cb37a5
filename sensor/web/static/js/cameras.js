// The live pictures, each with its camera's state and what is going on.

import { liveBoxes } from "./boxes.js";
import { cameraLabel } from "./camera_titles.js";
import { arrange, byId, element, note, setText } from "./dom.js";
import { filters, selection } from "./filters.js";
import { duration } from "./format.js";
import { cameraState, live, stateClass, tampering } from "./live.js";
import { livePicture, MAX_LAG } from "./picture.js";

const tiles = new Map();
const waiting = note("The sensor is starting", "Its cameras appear here once the models have loaded.", "busy");
const none = note("No camera yet", "Add one by its address, or look for it on the network.");
none.classList.add("camera");
none.append(element("a", { className: "button primary", href: "#setup" }, "Add a camera"));

function newTile(name) {
  const boxes = liveBoxes();
  const { frame, stop } = livePicture(() => name, [boxes.layer], true);
  const state = element("span");
  const doing = element("span");
  const trouble = element("p", { className: "trouble" });
  const node = element(
    "article",
    { className: "camera", ariaLabel: name },
    element("div", { className: "picture" }, frame, trouble),
    element("footer", {}, element("h3", {}, cameraLabel(name)), state, doing),
  );
  function update(camera) {
    const { activity } = camera;
    const online = camera.state === "online";
    state.className = stateClass(camera);
    const behind = online && camera.lag > MAX_LAG;
    setText(state, `${cameraState(camera)}${behind ? `, ${duration(camera.lag)} behind: no boxes` : ""}`);
    boxes.layer.hidden = behind;
    state.title = camera.source;
    doing.className = activity ? "chip active" : "chip";
    doing.hidden = !online || Boolean(tampering(camera) && !activity); // it cannot tell that all is quiet
    const actions = [...new Set(activity?.actions?.map((action) => action.name))].join(", ");
    setText(doing, activity ? actions || (activity.action ?? "Activity") : "Quiet");
    trouble.hidden = online;
    setText(trouble, camera.reason ? `Offline: ${camera.reason}` : `Connecting to ${camera.source}`);
  }
  let drawn = null;
  function draw() {
    const actors = live.boxes.get(name);
    if (actors !== drawn) boxes.show((drawn = actors) ?? []);
  }
  draw();
  return { node, update, draw, stop };
}

function render({ cameras, ready }) {
  for (const [name, tile] of tiles) {
    if (cameras.some((camera) => camera.name === name)) continue;
    tile.stop();
    tiles.delete(name);
  }
  for (const camera of cameras) {
    if (!tiles.has(camera.name)) tiles.set(camera.name, newTile(camera.name));
    tiles.get(camera.name).update(camera);
  }
  const { camera: only } = selection();
  const shown = tiles.has(only) ? [only] : cameras.map((camera) => camera.name);
  arrange(byId("cameras"), shown.length ? shown.map((name) => tiles.get(name).node) : [ready ? none : waiting]);
}

live.addEventListener("state", ({ detail }) => render(detail));
live.addEventListener("boxes", () => tiles.forEach((tile) => tile.draw()));
filters.addEventListener("change", () => live.state && render(live.state));
