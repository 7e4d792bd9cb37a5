// What the timeline, the feed, the search and the export show. It emits "change".

import { remember } from "./address.js";
import { get } from "./api.js";
import { titleOf } from "./camera_titles.js";
import { byId, setOptions } from "./dom.js";
import { localInput } from "./format.js";
import { cameraNames, live, now } from "./live.js";

const form = byId("filters");
const { camera, kind, period, since, until } = form.elements;
const LISTS = ["camera", "action", "kind", "zone"];
const LAST_TIME = 1e11; // that the API takes
const known = Object.fromEntries(LISTS.map((list) => [`${list}s`, new Set()]));
// In Unix time, as in the address: the fields cannot tell the two sides of a change of the clocks apart.
let between = { since: null, until: null };

export const filters = new EventTarget();

export const isFiltered = () => [...LISTS, "period"].some((name) => form.elements[name].value);

const names = () => Object.fromEntries(LISTS.map((list) => [list, form.elements[list].value]));
const isBetween = () => period.value === "between";
const isBackwards = () => isBetween() && between.until !== null && between.since > between.until;
const bounded = (seconds) => (Number.isFinite(seconds) ? Math.min(Math.max(0, seconds), LAST_TIME) : null);

/** For the API. */
export function selection() {
  if (isBetween()) return { ...names(), ...(isBackwards() ? {} : between) };
  return { ...names(), since: period.value ? now() - period.value : null };
}

/** For the address. */
export function filterParameters() {
  return { ...names(), period: period.value, ...(isBetween() ? between : { since: null, until: null }) };
}

export function showFilters(page, parameters) {
  byId("choosers").hidden = page !== "watch" && page !== "search";
  byId("action-filter").hidden = byId("views").hidden = page !== "watch";
  byId("kind-filter").hidden = false; // until a view of alerts says otherwise
  if (byId("choosers").hidden) return;
  const before = JSON.stringify(filterParameters());
  fill({ ...Object.fromEntries(parameters), ...(page === "search" && { action: null }) });
  if (JSON.stringify(filterParameters()) !== before) announce();
}

/** A filter that is hidden is cleared too, so that none works unseen. */
export function offerKinds(isOffered) {
  byId("kind-filter").hidden = !isOffered;
  if (isOffered || !kind.value) return;
  kind.value = "";
  changed({}, { replace: true });
}

/** `more` are other parameters of the address that change with them. */
export function narrowTo(name, start, end, more = {}) {
  fill({ ...names(), camera: name, since: Math.floor(start), until: Math.ceil(end) });
  changed(more);
}

function fill(values) {
  learn(Object.fromEntries(LISTS.map((list) => [`${list}s`, [values[list]]])));
  for (const list of LISTS) form.elements[list].value = values[list] ?? "";
  for (const input of [since, until]) {
    between[input.name] = bounded(parseFloat(values[input.name]));
    input.value = between[input.name] === null ? "" : localInput(between[input.name]);
  }
  period.value = (between.since ?? between.until) === null ? values.period : "between";
  if (period.selectedIndex < 0) period.value = "";
}

function announce() {
  for (const label of form.querySelectorAll(".between")) label.hidden = !isBetween();
  byId("clear-filters").hidden = !isFiltered();
  byId("filter-fault").hidden = !isBackwards();
  since.ariaInvalid = until.ariaInvalid = String(isBackwards());
  filters.dispatchEvent(new Event("change"));
}

function changed(more = {}, how = {}) {
  remember({ ...filterParameters(), ...more }, how);
  announce();
}

/** Takes names as /api/names gives them. */
function learn(found) {
  for (const list of LISTS) {
    const [select, all] = [form.elements[list], known[`${list}s`]];
    for (const name of found[`${list}s`] ?? []) if (name) all.add(name);
    if (list === "zone") select.parentNode.hidden = !all.size;
    if (select.length === all.size + 1 && list !== "camera") continue; // a camera may have been renamed
    const choices = [...all].map((name) => [name, list === "camera" ? titleOf(name) : name]);
    choices.sort((a, b) => a[1].localeCompare(b[1]));
    setOptions(select, [["", `All ${list}s`], ...choices]);
  }
}

form.addEventListener("change", ({ target }) => {
  const isTime = target === since || target === until;
  if (isTime) between = { ...between, [target.name]: bounded(new Date(target.value) / 1000) };
  changed({}, { replace: isTime }); // each digit of a time is a change
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("clear-filters").onclick = () => {
  fill({});
  changed();
  camera.focus();
};
live.addEventListener("state", () => learn({ cameras: cameraNames() }));
live.addEventListener("event", ({ detail: { action, actions = [], zones, ...actor } }) =>
  learn({ actions: [action, ...actions.map(({ name }) => name)], kinds: [actor.kind, actor.class], zones }),
);
live.addEventListener("connected", () =>
  get("names").then(
    learn,
    () => {}, // the feed says what is wrong
  ),
);
learn({});
