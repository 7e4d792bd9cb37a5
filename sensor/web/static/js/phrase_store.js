// The list of phrases on show, and changes to it. It emits "change".

import { get, inTurn, request } from "./api.js";
import { byId, tell } from "./dom.js";

const outcome = byId("phrase-outcome");
const queue = inTurn();
let turn = 0; // counts saves, so that a slow answer to an earlier question is not taken for news
let failures = [];

/** `camera` is "" for all. `list` is the sensor's answer, and null until that comes. */
export const store = Object.assign(new EventTarget(), { camera: "", list: null });

export const listedPhrase = (name) => store.list?.phrases.find((phrase) => phrase.name === name) ?? null;

function adopt(camera, list) {
  if (camera !== store.camera || JSON.stringify(list) === JSON.stringify(store.list)) return;
  store.list = list;
  store.dispatchEvent(new Event("change"));
}

export function chooseCamera(camera) {
  if (camera === store.camera) return;
  Object.assign(store, { camera, list: null });
  hush();
  store.dispatchEvent(new Event("change"));
}

export async function refresh() {
  const [camera, asked] = [store.camera, turn];
  const list = await get("phrases", { camera });
  if (asked === turn) adopt(camera, list);
}

export function hush() {
  if (!queue.busy) tell(outcome, "");
}

export function say(words, kind = "") {
  if (kind === "failed") failures.push(words);
  if (queue.busy) return;
  // A later success must not hide that an earlier change failed.
  tell(outcome, failures.join(" ") || words, failures.length ? "failed" : kind);
  if (failures.length) outcome.scrollIntoView({ block: "nearest" });
  failures = [];
}

/**
 * Waits its turn behind the changes that are being applied. Then `job` is given a function that sends a request
 * about the camera that was chosen at the click, and answers the words for its success.
 */
export function inOrder(job) {
  const { camera } = store;
  async function send(method, body) {
    try {
      const list = await request(method, "phrases", { camera }, body).finally(() => (turn += 1));
      adopt(camera, list);
      return list;
    } catch (error) {
      if (error.answer?.current) adopt(camera, error.answer.current);
      throw error;
    }
  }
  tell(outcome, "Applying…", "busy");
  return queue(() => job(send)).then(
    (words) => say(words, "done"),
    (error) => say(error.message, "failed"),
  );
}

/** The body that turns one phrase into another, and leaves the rest alone. Either may be null. */
export const replacing = (old, phrase) => ({ replaces: old ? [old] : [], phrases: phrase ? [phrase] : [] });

export const hasUnsent = () => queue.busy > 1;
