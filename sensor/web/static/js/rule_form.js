// The menus of a rule, to and from its settings.

import { titleOf } from "./camera_titles.js";
import { byId, element, setOptions, setText } from "./dom.js";
import { picker, plain } from "./picker.js";

const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const UNITS = [3600, 60, 1];
const SUBJECTS = ["offline", "tampered", "object", "motionless", "at_most"]; // keys that say what a rule is about
const OF_EVERY_RULE = ["cameras", "for_seconds", "hours", "days", "notify"];

export const form = byId("rule-form");
const fields = form.elements;
const lists = {
  cameras: picker(fields.cameras, "Any camera", titleOf),
  zones: picker(fields.zones, "Anywhere"),
  kinds: picker(fields.kinds, "Anyone or anything"),
  actions: picker(fields.actions, "Anything, or type a phrase"),
  not_actions: picker(fields.not_actions, "Such as wearing a hard hat"),
  notify: picker(fields.notify, "Nobody"),
};
const days = DAYS.map((day) => element("input", { type: "checkbox", value: day.toLowerCase() }));
let choices = { cameras: [], kinds: [], actions: [], destinations: [], assistant: false, keys: { actors: [] } };
let withoutField = {}; // keys of the rule that this form does not know, which are saved as they were

byId("rule-days").append(...days.map((box, index) => element("label", { className: "check" }, box, DAYS[index])));

/** The keys that go with what the rule is about. */
function keysInUse() {
  const isMomentary = fields.about.value === "object" && fields.object.value === "taken";
  return [...choices.keys[fields.about.value], ...OF_EVERY_RULE.filter((key) => key !== "for_seconds" || !isMomentary)];
}

/** What the fields say of each key, whether or not they are shown. */
function readFields() {
  const [from, to] = [fields.from.value, fields.to.value];
  return {
    ...Object.fromEntries(Object.entries(lists).map(([key, list]) => [key, list.get()])),
    at_least: fields.count.valueAsNumber > 1 && fields.count.valueAsNumber,
    crosses: fields.crosses.value,
    direction: fields.direction.value,
    unattended: fields.unattended.checked,
    at_most: fields.at_most.valueAsNumber || 0,
    object: fields.object.value,
    state: fields.state.value,
    ask: fields.ask.value.trim(),
    motionless: true,
    tampered: true,
    offline: true,
    for_seconds: fields.lasting.valueAsNumber * fields.unit.value,
    hours: from && to && `${from}-${to === "00:00" ? "24:00" : to}`,
    days: days.filter((box) => box.checked).map((box) => box.value),
  };
}

/** Only what differs from the defaults, and the key that the rule is about. */
export function readRule() {
  const [all, about] = [readFields(), fields.about.value];
  const given = keysInUse().filter((key) => key === about || (all[key] && all[key].length !== 0));
  const rule = { ...withoutField, ...Object.fromEntries(given.map((key) => [key, all[key]])) };
  return rule.crosses && all.direction ? { ...rule, direction: all.direction } : rule;
}

function subjectOf(rule) {
  const needsActor = choices.keys.actors.some((key) => key in rule && !choices.keys.state.includes(key));
  return SUBJECTS.find((key) => key in rule) ?? ("state" in rule && !needsActor ? "state" : "actors");
}

/** `more` has keys to fill in too, which do not decide what the rule is about. */
export function fillRule(own, more = {}) {
  const rule = { ...own, ...more };
  const known = readFields();
  withoutField = Object.fromEntries(Object.entries(rule).filter(([key]) => !(key in known)));
  for (const [name, list] of Object.entries(lists)) list.fill(rule[name] ?? []);
  const seconds = rule.for_seconds ?? 0;
  fields.about.value = subjectOf(own);
  fields.at_most.value = rule.at_most ?? 0;
  fields.object.value = rule.object ?? "left";
  fields.ask.value = rule.ask ?? "";
  fields.unit.value = (seconds && UNITS.find((unit) => seconds % unit === 0)) || 1;
  fields.lasting.value = seconds / fields.unit.value;
  fields.count.value = rule.at_least ?? 1;
  fields.direction.value = rule.direction ?? "";
  fields.unattended.checked = rule.unattended ?? false;
  [fields.from.value = "", fields.to.value = ""] = rule.hours?.replace("24:00", "00:00").split("-") ?? [];
  for (const box of days) box.checked = rule.days?.includes(box.value) ?? false;
  adapt(rule.crosses ?? "", rule.state ?? "");
}

/** With one destination there is no doubt who is to be told. */
export const newRule = () => ({
  kinds: ["person"],
  notify: choices.destinations.length === 1 ? choices.destinations : [],
});

/** Takes the answer of /api/rules. */
export function offerChoices(listing) {
  choices = listing.choices;
  setText(byId("rule-clock"), `By the sensor’s clock (${listing.timezone}), now ${listing.local_time.slice(11, 16)}.`);
  adapt();
}

/** The zones, lines or states of the chosen cameras. */
function drawn(what) {
  const wanted = lists.cameras.get().map(plain);
  const cameras = choices.cameras.filter(({ name }) => !wanted.length || wanted.includes(plain(name)));
  return [...new Set(cameras.flatMap((camera) => camera[what]))];
}

export const offeredStates = () => drawn("states");

/** A line or a state that is gone stays in its menu, so that it is not dropped unseen. */
function adapt(line = fields.crosses.value, state = fields.state.value) {
  const about = fields.about.value;
  lists.cameras.offer(choices.cameras.map(({ name }) => name));
  lists.zones.offer(drawn("zones"));
  lists.kinds.offer(choices.kinds);
  lists.actions.offer(choices.actions);
  lists.not_actions.offer(choices.actions);
  lists.notify.offer(choices.destinations);
  const lines = [...new Set([...drawn("lines"), line])].filter(Boolean);
  setOptions(fields.crosses, [["", "No line"], ...lines.map((name) => [name, name])]);
  fields.crosses.value = line;
  fields.direction.disabled = !line;
  const states = [...new Set([...offeredStates(), state])].filter(Boolean);
  const noState = about !== "state" ? "In any state" : states.length ? "Choose one" : "None is taught yet";
  setOptions(fields.state, [["", noState], ...states.map((name) => [name, name.replace(":", " is ")])]);
  fields.state.value = state;
  setText(fields.state.labels[0], about === "state" ? "State" : "Only while");
  showFields({
    state: about === "state" || states.length > 0,
    ask: choices.assistant || fields.ask.value !== "" || fields.ask === document.activeElement,
  });
  byId("rule-nobody").hidden = choices.destinations.length > 0;
  fields.from.required = fields.to.required = Boolean(fields.from.value || fields.to.value);
  byId("rule-all-day").hidden = !fields.from.required;
}

/** A hidden field is disabled too, or what is left in it could keep the form from being sent. */
function showFields(offered) {
  const keys = keysInUse().filter((key) => offered[key] ?? true);
  for (const part of form.querySelectorAll("[data-key]")) {
    part.hidden = !part.dataset.key.split(" ").some((key) => keys.includes(key));
    for (const control of part.querySelectorAll("input")) control.disabled = part.hidden;
  }
}

form.addEventListener("input", () => adapt());
byId("rule-all-day").onclick = () => {
  fields.from.value = fields.to.value = "";
  fields.from.focus();
  form.dispatchEvent(new Event("input"));
};
