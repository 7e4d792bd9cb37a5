// A read-only sign-in. The sensor refuses its changes anyway; this keeps the console from offering them.

import { place } from "./address.js";
import { byId, element } from "./dom.js";

const VIEWERS_PAGES = ["watch", "counts", "search", "rules"];

export const readOnly = await fetch("session")
  .then(async (response) => (await response.json()).read_only)
  .catch(() => false); // the banner tells of a lost connection

export const mayOpen = (page) => !readOnly || VIEWERS_PAGES.includes(page);

if (readOnly) {
  document.body.classList.add("read-only");
  byId("sign-out").before(element("span", { className: "chip" }, "Read-only"));
  for (const link of document.querySelectorAll("nav a")) link.hidden = !mayOpen(place(link.hash).page);
}
