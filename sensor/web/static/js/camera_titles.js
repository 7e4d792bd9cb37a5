// What people see a camera as. Events and addresses go by its name, which a rename leaves alone.

import { element, setText } from "./dom.js";
import { live } from "./live.js";

let known = "";

/** A camera that was removed keeps its last title, since its alerts and episodes stay. */
const titles = ({ cameras = [], former_titles: former = {} }) =>
  new Map([...Object.entries(former), ...cameras.map(({ name, title }) => [name, title])]);

export const titleOf = (name) => titles(live.state ?? {}).get(name) ?? name;

/** It follows a rename. */
export function cameraLabel(name) {
  const node = element("span", {}, titleOf(name));
  node.dataset.titleOf = name;
  return node;
}

/** Many recordings may be of one camera, so they go by their files. */
export const origin = ({ analyzed, source, camera }) => (analyzed ? source : cameraLabel(camera));

live.addEventListener("state", ({ detail }) => {
  const latest = JSON.stringify([...titles(detail)]);
  if (latest === known) return;
  known = latest;
  for (const node of document.querySelectorAll("[data-title-of]")) setText(node, titleOf(node.dataset.titleOf));
});
