// Tells the pages that a camera is gone for good, so that its unsaved work does not pass to the next of that name.

import { get } from "./api.js";
import { cameraNames, live } from "./live.js";

export const removals = new EventTarget(); // it emits "removed", with the camera's name

const known = new Set();

export function noteRemoval(name) {
  known.delete(name);
  removals.dispatchEvent(new CustomEvent("removed", { detail: name }));
}

// A sensor that is starting lists no camera either, so only its settings can tell.
live.addEventListener("state", async () => {
  for (const name of cameraNames()) known.add(name);
  const missing = [...known].filter((name) => !cameraNames().includes(name));
  const answer = missing.length && (await get("cameras").catch(() => null));
  if (!answer) return;
  for (const name of missing) if (known.has(name) && !answer.cameras.some((each) => each.name === name)) noteRemoval(name);
});
