// What people see a camera as. Events and addresses go by its name, which a rename leaves alone.

import { element, setText } from "./dom.js";
import { live } from "./live.js";

let known = "";

export const titleOf = (name) => live.state?.cameras.find((camera) => camera.name === name)?.title ?? name;

/** It follows a rename. */
export function cameraLabel(name) {
  const node = element("span", {}, titleOf(name));
  node.dataset.titleOf = name;
  return node;
}

/** Many recordings may be of one camera, so they go by their files. */
export const origin = ({ analyzed, source, camera }) => (analyzed ? source : cameraLabel(camera));

live.addEventListener("state", ({ detail: { cameras } }) => {
  const titles = JSON.stringify(cameras.map(({ name, title }) => [name, title]));
  if (titles === known) return;
  known = titles;
  for (const node of document.querySelectorAll("[data-title-of]")) setText(node, titleOf(node.dataset.titleOf));
});
