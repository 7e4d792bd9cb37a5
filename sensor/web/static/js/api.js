// The HTTP API, as /openapi.json describes it.

import { inFormWords } from "./refusals.js";

// A proxy may serve the console under a path of its own, of which the sensor knows nothing.
const API = new URL("../../api/", import.meta.url).pathname;
const ADDRESS_FIELD = /(^|_)(url|picture|snapshot)$|^before_and_after$/;

/** Puts the addresses in an answer, which the sensor gives from its own root, under that path. */
const underApi = (field, value) =>
  typeof value === "string" && ADDRESS_FIELD.test(field) ? value.replace(/^\/api\//, () => API) : value;

export const url = (path, parameters) => withQuery(API + path, parameters);

export function withQuery(address, parameters = {}) {
  const query = new URLSearchParams();
  for (const [name, values] of Object.entries(parameters)) {
    for (const value of [values].flat())
      if (value !== null && value !== undefined && value !== "") query.append(name, value);
  }
  return `${address}${query.size ? `?${query}` : ""}`;
}

export const cameraPath = (camera, rest = "") => `cameras/${encodeURIComponent(camera)}${rest && `/${rest}`}`;

export const rulePath = (rule, verb = "") => `rules/${encodeURIComponent(rule)}${verb && `/${verb}`}`;

export async function request(method, path, parameters, body) {
  const content = body ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : {};
  const response = await fetch(url(path, parameters), { method, ...content }).catch(() => {
    throw new Error("The sensor does not answer.");
  });
  if (response.status === 401) location.reload(); // which shows the form for the token
  const answer = await response
    .text()
    .then((text) => JSON.parse(text, underApi))
    .catch(() => ({ error: `the sensor answered with status ${response.status}` }));
  if (!answer.error) return answer;
  throw Object.assign(new Error(inFormWords(answer.error, path)), { status: response.status, answer });
}

export const get = (path, parameters) => request("GET", path, parameters);

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Gives a function that runs jobs one after another, so that none is dropped. Its `busy` counts those not done. */
export function inTurn() {
  let last = Promise.resolve();
  const queue = (job) => {
    queue.busy += 1;
    const result = last.then(job).finally(() => (queue.busy -= 1));
    last = result.catch(() => {});
    return result;
  };
  return Object.assign(queue, { busy: 0 });
}

/**
 * Runs `task` one at a time, with a rest after each; calls that come meanwhile make one more run.
 * The task is given a function that says whether another run is already due.
 */
export function coalesced(task, rest = 0) {
  let running = false;
  let due = false;
  return async () => {
    due = true;
    if (running) return;
    running = true;
    try {
      while (due) {
        due = false;
        await task(() => due);
        await pause(rest);
      }
    } finally {
      running = false;
    }
  };
}
