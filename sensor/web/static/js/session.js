// Signing out, where the sensor asks for a token.

import { byId } from "./dom.js";
import { live } from "./live.js";
import { leaveIfSure } from "./unsaved.js";

const button = byId("sign-out");
const ignore = () => {}; // the banner tells of a lost connection

async function offer() {
  button.hidden = !(await (await fetch("session")).json()).signed_in;
}

async function signOut() {
  const { error } = await (await fetch("session", { method: "DELETE" })).json();
  if (error) alert(`You are ${error}.`);
  location.reload();
}

button.onclick = () => leaveIfSure("Sign out and lose them?", signOut).catch(ignore);
live.addEventListener("connected", () => offer().catch(ignore));
