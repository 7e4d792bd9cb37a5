// Says where the links in messages lead, or what would give them one, and takes the address that a phone uses.

import { request } from "./api.js";
import { byId, setText, tellInView } from "./dom.js";

const form = byId("link-form");
const field = form.elements.url;
const outcome = byId("link-outcome");
// The address of this page is a good guess, unless it is open on the sensor's own machine.
const isLocal = /(^|\.)localhost$|^127\.|^\[::1?\]$|^0\.0\.0\.0$/.test(location.hostname);
const GUESS = isLocal ? "" : new URL(".", location.href).href;
let offered = "";

/** Takes the `link` of /api/destinations. */
export function showLink({ url, origin, lets_others_in: isOpen, port }) {
  const shown = url ? "link-known" : isOpen ? "link-unknown" : "link-closed";
  for (const id of ["link-known", "link-unknown", "link-closed"]) byId(id).hidden = id !== shown;
  setText(byId("link-url"), url ?? "");
  setText(byId("link-flag"), `--http 0.0.0.0:${port}`);
  form.hidden = !isOpen || origin === "settings";
  byId("link-forget").hidden = origin !== "console";
  field.placeholder = `http://192.168.1.5:${port}/`;
  if (field.value === offered && field !== document.activeElement) field.value = offered = url ?? GUESS;
}

async function save(url) {
  try {
    const link = await request("PUT", "link", {}, { url });
    field.value = offered = link.url ?? GUESS;
    showLink(link);
    tellInView(outcome, url ? "Saved. Send a test, and tap its link." : "Forgotten.", "done");
  } catch (error) {
    tellInView(outcome, error.message, "failed");
  }
}

form.onsubmit = (event) => {
  event.preventDefault();
  save(field.value.trim());
};
byId("link-forget").onclick = () => save(null);
