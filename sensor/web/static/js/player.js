// The dialog that plays an alert or an episode over any page, and keeps up with it while it lasts.

import { alertSubject } from "./alert.js";
import { coalesced, get, withQuery } from "./api.js";
import { clearQuestion } from "./ask.js";
import { clipOf } from "./cards.js";
import { clips, closeClip, openClip, openedClip } from "./clip.js";
import { byId, setText } from "./dom.js";
import { episodeSubject } from "./episode.js";
import { live, now } from "./live.js";
import { reviews } from "./review.js";
import { clearScreen, drawBoxes, setFilm, streamTime } from "./screen.js";
import { queue, showSteps, step } from "./steps.js";

const SETTLING = 20; // seconds after its end, in which its clip may still grow and names may still come
const REST = 1500;
const BEFORE_DOWNLOAD = 60; // seconds, of a recording that is too long for one file
const STEPS = { ArrowLeft: -1, ArrowRight: 1, k: -1, j: 1 };

const dialog = byId("player");
const download = byId("player-download");
// Its `key`, the `detail` that the sensor last gave, and the `subject`. That has the `path` and `parameters` to ask
// for, `show` for an answer, which gives what the screen needs, `begin` for when the screen has that, and
// perhaps `doubt` for when the last answer may no longer be true.
let session = null;
let isLost = false;

export const play = (proposal) => openClip(clipOf(proposal));

const mayGrow = ({ end_utc: end }) => end === null || now() - end < SETTLING;

async function load() {
  const opened = session;
  if (!opened) return;
  const turn = ++opened.turn;
  const detail = await get(opened.subject.path, opened.subject.parameters()).catch((error) => error);
  if (opened !== session || turn < opened.answered) return;
  opened.answered = turn;
  if (detail instanceof Error) {
    if (!opened.detail) clearScreen(detail.status ? detail.message : "Waiting for the sensor…");
    return;
  }
  const isFirst = !opened.detail;
  opened.detail = detail;
  setFilm({
    clips: detail.clips,
    lasts: detail.end_utc === null,
    growing: mayGrow(detail),
    ...opened.subject.show(detail),
  });
  if (isFirst) opened.subject.begin();
  if (isLost) opened.subject.doubt?.(); // an answer may have been on its way
  download.hidden = !detail.download;
  setText(download, detail.download?.limit ? `Download ${detail.download.limit / 60} min` : "Download clip");
  aimDownload();
}

const keepUp = coalesced(load, REST);

function aimDownload() {
  const offer = session?.detail?.download;
  const start = offer?.limit ? Math.max(0, Math.floor(streamTime() - BEFORE_DOWNLOAD)) : null;
  if (offer) download.href = withQuery(offer.url, { start });
}

function animate() {
  if (!dialog.open) return;
  drawBoxes();
  requestAnimationFrame(animate);
}

export function followAddress() {
  const clip = openedClip();
  const key = JSON.stringify(clip);
  if (!clip) return dialog.close();
  if (key === session?.key && dialog.open) return;
  clearScreen();
  clearQuestion();
  for (const id of ["title", "facts", "actors", "actor"]) byId(`player-${id}`).replaceChildren();
  for (const id of ["player-download", "alert", "episode"]) byId(id).hidden = true;
  session = { key, turn: 0, subject: (clip.alert ? alertSubject : episodeSubject)(clip, load) };
  if (!dialog.open) {
    dialog.showModal();
    animate();
  }
  showSteps();
  const { cards, at } = queue();
  session.card = cards[at];
  load();
}

dialog.onclose = () => {
  if (dialog.open) return; // this comes late, and it may have been opened again
  // The focus goes to the card that was stepped to, unless the viewer has taken it elsewhere meanwhile.
  if (document.activeElement.matches("body, .card, dialog *")) session?.card?.focus();
  session = null;
  clearScreen();
  closeClip();
};
byId("player-close").onclick = () => dialog.close();
// An `onclick` that returned false would cancel every click inside, the download's too.
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
for (const name of ["click", "contextmenu"]) download.addEventListener(name, aimDownload);
document.addEventListener("keydown", (event) => {
  if (!dialog.open || event.ctrlKey || event.metaKey || event.altKey || event.target.tagName === "INPUT") return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key.startsWith("Arrow") && event.target.tagName === "VIDEO") return; // there they wind
  if (Object.hasOwn(STEPS, key)) step(STEPS[key]);
  else if (!event.repeat) session.subject.press?.(key);
});
clips.addEventListener("change", followAddress);
reviews.addEventListener("change", load);
live.addEventListener("connected", load);
live.addEventListener("lost", () => {
  isLost = true;
  session?.subject.doubt?.();
});
live.addEventListener("state", () => {
  isLost = false;
  showSteps();
  if (session?.detail && mayGrow(session.detail)) keepUp();
});
