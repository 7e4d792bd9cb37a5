// What is on screen is kept in the address, as #PAGE?NAME=VALUE, so that reload, Back and a link all lead to it.
//
// A page reads its parameters when main.js shows it, and calls `remember` when the viewer changes one.

/** Of the clip that is open over the page. */
export const CLIP = ["alert", "episode", "proposal", "around"];

export const address = new EventTarget(); // it emits "remembered"

export function place(hash = location.hash) {
  const [, page, query] = hash.match(/^#?([^?]*)\??(.*)$/);
  if (page.includes("=")) return { page: "watch", parameters: new URLSearchParams(page) }; // #alert=ID, from a message
  return { page: page || "watch", parameters: new URLSearchParams(query) };
}

/** Empty values are left out. */
export const link = (page, values = {}) => changed(values, `#${page}`);

export const NO_CLIP = Object.fromEntries(CLIP.map((name) => [name, null]));

/** The present address, or another, with some parameters changed. */
export function changed(values, hash = location.hash) {
  const { page, parameters } = place(hash);
  for (const [name, value] of Object.entries(values)) {
    if ((value ?? "") === "") parameters.delete(name);
    else parameters.set(name, value);
  }
  return `#${page}${parameters.size ? `?${parameters}` : ""}`;
}

/** It does not show the page again. Back undoes it, unless it `replace`s the present entry, as suits typing. */
export function remember(values, { replace = false, state = replace ? history.state : null } = {}) {
  if (changed(values) === changed({})) return;
  history[replace ? "replaceState" : "pushState"](state, "", changed(values));
  address.dispatchEvent(new Event("remembered"));
}
