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
export function link(page, values = {}) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => (value ?? "") !== ""));
  return `#${page}${query.size ? `?${query}` : ""}`;
}

export const NO_CLIP = Object.fromEntries(CLIP.map((name) => [name, null]));

/** The present address with some parameters changed. */
export function changed(values) {
  const { page, parameters } = place();
  return link(page, { ...Object.fromEntries(parameters), ...values });
}

/** It does not show the page again. Back undoes it, unless it `replace`s the present entry, as suits typing. */
export function remember(values, { replace = false, state = replace ? history.state : null } = {}) {
  if (changed(values) === changed({})) return;
  history[replace ? "replaceState" : "pushState"](state, "", changed(values));
  address.dispatchEvent(new Event("remembered"));
}
