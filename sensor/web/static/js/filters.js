// The camera, action and time that the timeline, the feed, the search and the export show. It emits "change".

import { get } from "./api.js";
import { byId, setOptions } from "./dom.js";
import { localInput } from "./format.js";
import { cameraNames, live, now } from "./live.js";

const form = byId("filters");
const { camera, action, period, since, until } = form.elements;
const known = { cameras: new Set(), actions: new Set() };

export const filters = new EventTarget();

export const isFiltered = () => Boolean(camera.value || action.value || period.value);

export function selection() {
  const seconds = (input) => (input.value ? Math.max(0, new Date(input.value) / 1000) : null);
  const times =
    period.value === "between"
      ? { since: seconds(since), until: seconds(until) }
      : { since: period.value ? now() - period.value : null };
  return { camera: camera.value, action: action.value, ...times };
}

export function narrowTo(name, start, end) {
  learn([name], []);
  camera.value = name;
  period.value = "between";
  since.value = localInput(Math.floor(start));
  until.value = localInput(Math.ceil(end));
  changed();
}

function changed() {
  for (const label of form.querySelectorAll(".between")) label.hidden = period.value !== "between";
  byId("clear-filters").hidden = !isFiltered();
  filters.dispatchEvent(new Event("change"));
}

function learn(cameras, actions) {
  for (const name of cameras) known.cameras.add(name);
  for (const name of actions) known.actions.add(name);
  const choices = (names) => [...names].sort((a, b) => a.localeCompare(b)).map((name) => [name, name]);
  setOptions(camera, [["", "All cameras"], ...choices(known.cameras)]);
  setOptions(action, [["", "All actions"], ...choices(known.actions)]);
}

form.addEventListener("change", changed);
form.addEventListener("submit", (event) => event.preventDefault());
byId("clear-filters").onclick = () => {
  form.reset();
  changed();
  camera.focus();
};
live.addEventListener("state", () => learn(cameraNames(), []));
live.addEventListener("event", ({ detail }) => detail.action && learn([], [detail.action]));
live.addEventListener("connected", () =>
  get("names").then(
    (names) => learn(names.cameras, names.actions),
    () => {}, // the feed says what is wrong
  ),
);
learn([], []);
