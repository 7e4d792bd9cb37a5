// The button that looks for cameras on the sensor's network, and what it finds.

import { request } from "./api.js";
import { saves, useFound } from "./camera_form.js";
import { byId, element, tell } from "./dom.js";
import { counted } from "./format.js";

const NONE = "No camera answered. Check that ONVIF is turned on in it, or type its address.";
const [button, outcome, list] = ["camera-look", "camera-look-outcome", "camera-found"].map(byId);
let listed = [];

function item(camera) {
  const facts = element("small", {}, [camera.address, camera.model].filter(Boolean).join(" · "));
  const entry = element(
    "button",
    { className: "entry", onclick: () => useFound(camera) },
    element("span", {}, camera.name || "Camera", facts),
    element("span", { className: camera.watched ? "chip" : "chip match" }, camera.watched ? "Watched" : "Use"),
  );
  return element("li", {}, entry);
}

function show(found, words, kind) {
  listed = found;
  list.replaceChildren(...found.map(item));
  tell(outcome, words, kind);
}

button.onclick = async () => {
  button.disabled = true;
  show([], "Looking…", "busy");
  await request("POST", "cameras/discover", {}, {}).then(
    ({ found }) => show(found, found.length ? `Found ${counted(found.length, "camera")}.` : NONE),
    (error) => show([], error.message, "failed"),
  );
  button.disabled = false;
  if (document.activeElement === document.body) (list.querySelector("button") ?? button).focus();
};
saves.addEventListener("saved", ({ detail }) => show(listed.filter(({ address }) => address !== detail.address), ""));
