// Which clip is open. The address says it, and the player follows. It emits "change".

import { CLIP, NO_CLIP, place, remember } from "./address.js";

export const clips = new EventTarget();

let leaving = null; // while the browser is on its way back

export function openedClip() {
  const { parameters } = place();
  const clip = Object.fromEntries(CLIP.map((name) => [name, parameters.get(name)]));
  return clip.alert || clip.episode ? clip : null;
}

/** However many are stepped through, one Back closes the player. */
export async function openClip(clip) {
  await leaving;
  // Coming back to a bare #watch, the browser would take the focus to the element with that id.
  if (/^#\w+$/.test(location.hash)) history.replaceState(history.state, "", `${location.hash}?`);
  remember({ ...NO_CLIP, ...clip }, openedClip() ? { replace: true } : { state: { overPage: true } });
  clips.dispatchEvent(new Event("change"));
}

export function closeClip() {
  if (!openedClip() || leaving) return;
  if (!history.state?.overPage) return remember(NO_CLIP, { replace: true });
  leaving = new Promise((arrived) => addEventListener("hashchange", arrived, { once: true })).then(
    () => (leaving = null),
  );
  history.back();
}
