// One alert, where a message's link leads: what happened, its picture, and its clip from the moment that fired.

import { alertPicture, stateChip } from "./alerts.js";
import { coalesced, get } from "./api.js";
import { zoneChips } from "./cards.js";
import { byId, element, note, setText } from "./dom.js";
import { fullMoment, localInput, moment } from "./format.js";
import { live, now } from "./live.js";

const LEAD_IN = 2; // seconds
const SETTLING = 20; // seconds after its end, in which its clip may still grow
const REST = 1500;
const NO_ALL_CLEAR = "That is no all-clear.";
const ENDINGS = {
  ended: (time) => `It was over at ${time}.`,
  camera_lost: (time) => `The camera was lost at ${time}. ${NO_ALL_CLEAR}`,
  stopped: (time) => `The sensor stopped watching at ${time}. ${NO_ALL_CLEAR}`,
  disarmed: (time) => `Its rule was disarmed, snoozed or changed at ${time}. ${NO_ALL_CLEAR}`,
  off_hours: (time) => `Its rule’s hours ended at ${time}. ${NO_ALL_CLEAR}`,
};

const video = element("video", { id: "alert-video", controls: true, muted: true, playsInline: true });
const download = byId("alert-download");
const remark = byId("alert-clip-note");
let session = null; // its `id`, the `alert` once it is known, and the `part` that plays

const mayGrow = ({ standing, end_utc: end }) => standing || now() - end < SETTLING;

/** A message gives the sensor's time, which need not be the viewer's. */
function when({ fired_utc: fired, local_time: local }) {
  const sameZone = Math.abs(new Date(localInput(fired)) - new Date(local.slice(0, 19))) < 60_000;
  return `${fullMoment(fired)}${sameZone ? "" : ` (${local.slice(11, 19)} at the sensor)`}`;
}

function describe(alert) {
  const rule = element("a", { href: `#rules?${new URLSearchParams({ edit: alert.rule })}` }, alert.rule);
  setText(byId("alert-title"), alert.text);
  byId("alert-facts").replaceChildren(`${when(alert)} · ${alert.camera} · rule `, rule);
  byId("alert-chips").replaceChildren(stateChip(alert), ...zoneChips(alert.zones));
  setText(byId("alert-ending"), alert.standing ? "It still holds." : ENDINGS[alert.reason](moment(alert.end_utc)));
}

function playPart(part, offset) {
  const { camera, local_time: local, clips } = session.alert;
  const number = clips.length > 1 ? ` part ${clips.findIndex(({ url }) => url === part.url) + 1}` : "";
  Object.assign(session, { part, offset, failed: false });
  download.hidden = byId("alert-replay").hidden = false;
  if (!video.isConnected) byId("alert-media").append(video);
  download.href = part.url;
  download.download = `${camera} ${local.slice(0, 19).replace("T", " ").replaceAll(":", ".")}${number}.mp4`;
  setText(download, number ? "Download this part" : "Download clip");
  setText(remark, "");
  video.src = `${part.url}#t=${offset.toFixed(2)}`;
  video.play().catch(() => {}); // its controls remain, and a bad file raises "error"
}

function playMoment() {
  const { clips, at } = session.alert;
  const part = clips.findLast(({ start }) => start <= at - LEAD_IN) ?? clips[0];
  playPart(part, Math.max(0, at - LEAD_IN - part.start));
}

const load = coalesced(async () => {
  const opened = session;
  if (!opened) return;
  const alert = await get(`alerts/${encodeURIComponent(opened.id)}`).catch((error) => error);
  if (opened !== session) return;
  if (alert instanceof Error) {
    if (!opened.alert) byId("alert-note").replaceChildren(note("This alert cannot be shown", alert.message, "failed"));
    return;
  }
  if (!opened.alert) byId("alert-picture").replaceChildren(alertPicture(alert));
  if (opened.alert?.standing !== alert.standing) describe(alert);
  opened.alert = alert;
  byId("alert-note").replaceChildren();
  byId("alert-content").hidden = false;
  byId("alert-media").hidden = !alert.picture && !alert.clip;
  if (!alert.clips.length) {
    const missing = !alert.clip ? "No clip was recorded." : "Its clip has expired, or could not be recorded.";
    setText(remark, alert.clip && mayGrow(alert) ? "Its clip is being recorded…" : missing);
  } else if (!opened.part) playMoment();
  else if (opened.failed) playPart(opened.part, opened.offset);
});

const keepUp = coalesced(load, REST);

export function closeAlert() {
  session = null;
  video.removeAttribute("src");
  video.load();
  video.remove();
}

export function showAlert(id) {
  session = { id };
  for (const node of [download, byId("alert-replay"), byId("alert-content")]) node.hidden = true;
  byId("alert-note").replaceChildren();
  load();
}

video.onerror = () => {
  if (!session?.part) return;
  Object.assign(session, { failed: true, offset: video.currentTime || session.offset });
  const passing = !live.connected || mayGrow(session.alert); // a clip that grows while it loads can fail
  setText(remark, passing ? "Waiting for the clip…" : "This browser cannot play the clip. Try downloading it.");
};
video.onended = () => {
  const following = session.alert.clips.find(({ start }) => start > session.part.start);
  if (following) playPart(following, 0);
};
byId("alert-replay").onclick = playMoment;
live.addEventListener("state", () => session?.alert && mayGrow(session.alert) && keepUp());
live.addEventListener("event", ({ detail }) => detail.alert && detail.alert === session?.id && load());
live.addEventListener("connected", load);
