// Signing out, where the sensor asks for a token.

import { byId } from "./dom.js";
import { live } from "./live.js";

const button = byId("sign-out");
const ignore = () => {}; // the banner tells of a lost connection

async function offer() {
  button.hidden = !(await (await fetch("/session")).json()).signed_in;
}

button.onclick = () => fetch("/session", { method: "DELETE" }).then(() => location.reload(), ignore);
live.addEventListener("connected", () => offer().catch(ignore));
