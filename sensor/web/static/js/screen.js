// Plays a clip part after part, by stream time, with boxes on its actors. It waits for what is not there yet.

import { byId, setText } from "./dom.js";
import { trails } from "./trails.js";

const RETRY = 2000;
const FOLLOW = 4000; // milliseconds that a growing clip is given to grow
const TRIES = 3;
const SLACK = 3; // seconds by which a part may end before the moment that is sought in it
const NOTES = {
  growing: "The clip is still being recorded…",
  early: "There is no clip of this yet.",
  away: "Waiting for the sensor. The clip goes on when it is back.",
  missing: "There is no clip of this: recording is off, or it has expired.",
  format: "This browser cannot play the camera’s format, or a crash tore this part. Try downloading the clip.",
};

const video = byId("player-video");
const boxes = trails();
video.after(boxes.layer);

// Its `clips`, whether it `lasts`, whether they may be `growing`, a `still` to show instead,
// and `cast` and `doing` for the boxes.
let film = null;
let playing = null; // the `time` that was sought, the latest start of a `part` that will do, and that part
let timer = null;

export const screen = new EventTarget(); // it emits "time"

export const streamTime = () =>
  playing?.part && video.readyState ? playing.part.start + video.currentTime : playing?.time;

const following = () => film.clips.find(({ start }) => start > playing.part.start);

function unload() {
  clearTimeout(timer);
  video.removeAttribute("src");
  video.load();
  boxes.clear();
}

function show(note, still = false) {
  byId("player-film").hidden = still;
  byId("player-still").replaceChildren(...(still && film ? [film.still()] : []));
  setText(byId("player-note"), note);
}

function giveUp(note) {
  unload();
  playing.part = null;
  show(note, true);
}

function retry(note, delay = RETRY) {
  const { until, tries } = playing;
  const time = Math.max(playing.time, video.played.length ? streamTime() : -Infinity);
  setText(byId("player-note"), note);
  clearTimeout(timer);
  timer = setTimeout(() => seek(time, until, tries), delay);
}

function load(part, time, until, tries = 0) {
  clearTimeout(timer);
  playing = { time, until, part, tries, mayGrow: film.growing && part === film.clips.at(-1) };
  if (byId("player-film").hidden) show("");
  video.src = `${part.url}#t=${Math.max(0, time - part.start).toFixed(2)}`;
  video.play().catch(() => {}); // its controls remain, and a bad file raises "error"
}

/** A part that begins after `until` shows nothing of what is sought. */
export function seek(time, until = Infinity, tries = 0) {
  const part = film.clips.findLast(({ start }) => start <= time) ?? film.clips.find(({ start }) => start < until);
  if (part) return load(part, time, until, tries);
  playing = { time, until };
  const note = film.lasts ? NOTES.early : NOTES.missing;
  giveUp(note);
  if (film.growing) retry(note);
}

export const setFilm = (latest) => (film = latest);

/** It stays blank, with a note if one is given. */
export function clearScreen(note = "") {
  film = playing = null;
  unload();
  show(note, Boolean(note));
}

video.onloadedmetadata = () => {
  if (!playing?.part) return;
  video.parentNode.style.setProperty("--shape", video.videoWidth / video.videoHeight || "");
  if (playing.mayGrow || playing.time <= playing.part.start + video.duration + SLACK) return;
  // The part with that moment has expired, and this is an earlier one.
  if (following()?.start < playing.until) load(following(), playing.time, playing.until);
  else giveUp(NOTES.missing);
};
video.onplaying = () => show("");
video.ontimeupdate = () => playing?.part && video.readyState && screen.dispatchEvent(new Event("time"));
video.onseeking = () => video.ended || video.error || clearTimeout(timer);
video.onended = () => {
  if (!playing?.part) return;
  playing.tries = 0;
  if (playing.mayGrow) retry(following() ? "" : NOTES.growing, following() ? 0 : FOLLOW);
  else if (following()) load(following(), streamTime(), Infinity);
};
// The element does not say why, and a sensor that is restarting looks the same to it as a clip that has expired.
video.onerror = async () => {
  const failed = playing;
  if (!failed?.part) return;
  const answer = await fetch(failed.part.url, { headers: { Range: "bytes=0-0" } }).catch(() => null);
  if (failed !== playing) return;
  if (answer?.status === 404) giveUp(NOTES.missing);
  else if (!answer || answer.status >= 500) retry(NOTES.away);
  else if (++failed.tries < TRIES)
    retry("", failed.mayGrow ? RETRY : 0); // a part that grows while it loads can fail
  else giveUp(NOTES.format);
};

export function drawBoxes() {
  if (playing?.part && video.readyState >= video.HAVE_CURRENT_DATA) boxes.draw(streamTime(), film);
}
