// The connection to the sensor. It emits "state", "event", "boxes", "connected" (after any break too) and "lost".

import { get, url } from "./api.js";

const SILENCE = 6000; // the state comes every second
const RETRY = 2000;

export const live = Object.assign(new EventTarget(), { state: null, boxes: new Map(), connected: false, skew: 0 });

/** By the sensor's clock, which need not agree with the viewer's. */
export const now = () => Date.now() / 1000 + live.skew;

export const cameraNames = () => live.state?.cameras.map((camera) => camera.name) ?? [];

const STATES = { online: "Online", offline: "Offline", connecting: "Connecting" };
const TAMPERINGS = { covered: "Covered or dark", blurred: "Blurred", turned: "Turned away" };
export const tampering = ({ state, view }) => (state === "online" && TAMPERINGS[view]) || "";
export const cameraState = (camera) => tampering(camera) || STATES[camera.state];
/** The classes that colour those words. */
export const stateClass = (camera) => `state ${tampering(camera) ? "offline" : camera.state}`;

let source = null;
let timer = null;

const emit = (name, detail) => live.dispatchEvent(new CustomEvent(name, { detail }));

function schedule(action, delay) {
  clearTimeout(timer);
  timer = setTimeout(action, delay);
}

function disconnect() {
  source?.close();
  clearTimeout(timer);
  live.connected = false;
  live.boxes.clear();
  emit("boxes");
}

function lose() {
  disconnect();
  emit("lost");
  get("state").catch(() => {}); // an EventSource does not tell when the token is wanted again; this does
  schedule(connect, RETRY);
}

function receiveState(message) {
  const { state: before, connected } = live;
  live.state = JSON.parse(message.data);
  live.skew = live.state.now - Date.now() / 1000;
  live.connected = true;
  schedule(lose, SILENCE);
  emit("state", live.state);
  if (!connected || before.journal !== live.state.journal) emit("connected");
}

function receiveBoxes(message) {
  for (const [camera, actors] of Object.entries(JSON.parse(message.data))) live.boxes.set(camera, actors);
  emit("boxes");
}

export function connect() {
  disconnect();
  // A browser allows six connections to a server, so tabs in the background hold none.
  if (document.hidden) return;
  source = new EventSource(url("live", { boxes: true }));
  source.addEventListener("state", receiveState);
  source.addEventListener("boxes", receiveBoxes);
  source.onmessage = (message) => emit("event", JSON.parse(message.data));
  source.onerror = lose;
  schedule(lose, SILENCE);
}

document.addEventListener("visibilitychange", connect);
