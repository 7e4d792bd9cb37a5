// The form that tries a camera, and adds or changes it. A stored address and password never come back to it.

import { cameraPath, request } from "./api.js";
import { removals } from "./camera_removals.js";
import { byId, element, setOptions, setText, tell, tellInView } from "./dom.js";
import { guardWork } from "./unsaved.js";

const form = byId("camera-form");
const fields = form.elements;
const outcome = byId("camera-outcome");
const picture = byId("camera-picture");
let edited = null; // the camera that is being changed
let suggested = ""; // the name that a found camera gave itself
let turn = 0; // a trial's answer is dropped if the form has changed since

export const saves = new EventTarget(); // it emits "saved"

const isUnsaved = () => [fields.address, fields.record_address, fields.password].some(({ value }) => value);

function forgetTrial() {
  turn += 1;
  URL.revokeObjectURL(picture.src);
  picture.removeAttribute("src");
  byId("camera-trial").hidden = true;
  tell(outcome, "");
}

function offerChannels(count, chosen = 1) {
  const numbers = Array.from({ length: count }, (_, index) => String(index + 1));
  setOptions(
    fields.channel,
    numbers.map((number) => [number, number]),
  );
  fields.channel.value = chosen;
  byId("camera-channel").hidden = count < 2;
}

/** With a new address, the sensor decides whether the stored stream to record moves along. */
function showRecording() {
  const kept = !fields.address.value.trim() && edited?.record_source;
  byId("camera-no-recording").hidden = fields.no_recording.disabled = !kept;
  fields.no_recording.checked &&= Boolean(kept);
  fields.record_address.placeholder = kept ? `Unchanged: ${kept}/…` : "rtsp://…";
  form.querySelector("details").open ||= Boolean(edited?.record_source);
}

function reset(camera) {
  edited = camera;
  form.reset();
  forgetTrial();
  offerChannels(1);
  setText(byId("camera-form-title"), camera ? `Address and login of ${camera.title}` : "Add a camera");
  setText(byId("camera-save"), camera ? "Save" : "Add camera");
  byId("camera-name").hidden = fields.title.disabled = Boolean(camera);
  byId("camera-cancel").hidden = fields.address.required = !camera;
  showRecording();
  fields.address.placeholder = camera ? `Unchanged: ${camera.source}/…` : "192.168.1.20";
  fields.password.placeholder = camera?.has_password ? "Unchanged" : "";
  fields.username.value = camera?.username ?? "";
  fields.rotate.value = camera?.rotate ?? 0;
  fields.privacy.value = camera?.privacy ?? "off";
}

/** With null, it is the form for a new one. */
export function openForm(camera) {
  if (camera && isUnsaved() && !confirm("Discard the address and login that are not saved?")) return;
  reset(camera);
  fields.address.focus();
}

/** Keeps a login that is typed already. */
export function useFound({ address, name }) {
  if (edited) reset(null);
  forgetTrial();
  offerChannels(1);
  fields.address.value = address;
  if (["", suggested].includes(fields.title.value))
    fields.title.value = suggested = name.replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, " ").trim();
  fields.username.focus();
}

function typed() {
  const given = (value) => value || undefined;
  return {
    address: given(fields.address.value.trim()),
    record_address: fields.no_recording.checked ? "" : given(fields.record_address.value.trim()),
    username: fields.username.value,
    password: given(fields.password.value),
    channel: byId("camera-channel").hidden ? undefined : Number(fields.channel.value), // else the stored one stays
    rotate: Number(fields.rotate.value),
    privacy: fields.privacy.value,
  };
}

async function whileBusy(words, job) {
  const [focused, buttons] = [document.activeElement, form.querySelectorAll("button")];
  for (const button of buttons) button.disabled = true;
  tellInView(outcome, words, "busy");
  const asked = turn;
  await job(() => asked === turn).catch((error) => asked === turn && tellInView(outcome, error.message, "failed"));
  for (const button of buttons) button.disabled = false;
  if (document.activeElement === document.body) focused.focus({ preventScroll: true });
}

async function tryOut(isCurrent) {
  const found = await request("POST", "cameras/try", {}, { ...typed(), camera: edited?.name });
  if (!isCurrent()) return;
  const bytes = Uint8Array.from(atob(found.picture), (letter) => letter.charCodeAt(0));
  picture.src = URL.createObjectURL(new Blob([bytes], { type: "image/jpeg" }));
  picture.hidden = !bytes.length;
  if (bytes.length) await picture.decode(); // until then it has no height to scroll to
  if (!isCurrent()) return;
  const recorded = found.record_size ? `, and records ${found.record_size.join(" × ")}` : "";
  setText(byId("camera-facts"), `Watches ${found.size.join(" × ")} from ${found.source}${recorded}.`);
  const notes = found.notes.map((note) => element("li", {}, `${note[0].toUpperCase()}${note.slice(1)}.`));
  byId("camera-notes").replaceChildren(...notes);
  byId("camera-trial").hidden = false;
  offerChannels(found.channels, found.channel ?? 1);
  tell(outcome, "It works. It is not saved yet.", "done");
  byId("camera-trial").scrollIntoView({ block: "nearest" });
}

async function save(isCurrent) {
  const [old, { address }] = [edited, typed()];
  const { title } = await (old
    ? request("PUT", cameraPath(old.name), {}, typed())
    : request("POST", "cameras", {}, { ...typed(), name: fields.title.value.trim() }));
  if (isCurrent()) reset(null);
  saves.dispatchEvent(new CustomEvent("saved", { detail: { address, words: `${old ? "Saved" : "Added"} ${title}.` } }));
}

byId("camera-try").onclick = () => {
  forgetTrial();
  if (fields.address.reportValidity()) whileBusy("Asking the camera…", tryOut);
};
byId("camera-cancel").onclick = () => openForm(null);
form.onsubmit = (event) => {
  event.preventDefault();
  whileBusy("Saving…", save);
};
form.oninput = ({ target }) => {
  if (target !== fields.title) forgetTrial();
  if (target === fields.address) offerChannels(1);
  showRecording();
};
removals.addEventListener("removed", ({ detail: name }) => name === edited?.name && reset(null));
guardWork("Cameras", isUnsaved);
reset(null);
