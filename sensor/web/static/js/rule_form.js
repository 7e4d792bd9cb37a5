// The menus of a rule, to and from its settings.

import { titleOf } from "./camera_titles.js";
import { byId, element, setOptions, setText } from "./dom.js";
import { picker, plain } from "./picker.js";

const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const UNITS = [3600, 60, 1];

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
let choices = { cameras: [], kinds: [], actions: [], destinations: [] };

byId("rule-days").append(...days.map((box, index) => element("label", { className: "check" }, box, DAYS[index])));

/** Only what differs from the defaults. */
export function readRule() {
  const offline = fields.about.value === "offline";
  const [from, to] = [fields.from.value, fields.to.value];
  const aboutActors = {
    zones: lists.zones.get(),
    kinds: lists.kinds.get(),
    actions: lists.actions.get(),
    not_actions: lists.not_actions.get(),
    at_least: fields.count.valueAsNumber > 1 && fields.count.valueAsNumber,
    crosses: fields.crosses.value,
    direction: fields.crosses.value && fields.direction.value,
    unattended: fields.unattended.checked,
  };
  const rule = {
    cameras: lists.cameras.get(),
    ...(offline ? { offline } : aboutActors),
    for_seconds: fields.lasting.valueAsNumber * fields.unit.value,
    hours: from && to && `${from}-${to === "00:00" ? "24:00" : to}`,
    days: days.filter((box) => box.checked).map((box) => box.value),
    notify: lists.notify.get(),
  };
  return Object.fromEntries(Object.entries(rule).filter(([, value]) => value && value.length !== 0));
}

export function fillRule(rule) {
  for (const [name, list] of Object.entries(lists)) list.fill(rule[name] ?? []);
  const seconds = rule.for_seconds ?? 0;
  fields.about.value = rule.offline ? "offline" : "actors";
  fields.unit.value = (seconds && UNITS.find((unit) => seconds % unit === 0)) || 1;
  fields.lasting.value = seconds / fields.unit.value;
  fields.count.value = rule.at_least ?? 1;
  fields.direction.value = rule.direction ?? "";
  fields.unattended.checked = rule.unattended ?? false;
  [fields.from.value = "", fields.to.value = ""] = rule.hours?.replace("24:00", "00:00").split("-") ?? [];
  for (const box of days) box.checked = rule.days?.includes(box.value) ?? false;
  adapt(rule.crosses ?? "");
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

/** A line that is gone stays in the menu, so that it is not dropped unseen. */
function adapt(line = fields.crosses.value) {
  const wanted = lists.cameras.get().map(plain);
  const cameras = choices.cameras.filter(({ name }) => !wanted.length || wanted.includes(plain(name)));
  const drawn = (what) => [...new Set(cameras.flatMap((camera) => camera[what]))];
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
  byId("rule-actors").hidden = byId("rule-actors").disabled = fields.about.value === "offline";
  byId("rule-nobody").hidden = choices.destinations.length > 0;
  fields.from.required = fields.to.required = Boolean(fields.from.value || fields.to.value);
  byId("rule-all-day").hidden = !fields.from.required;
}

form.addEventListener("input", () => adapt());
byId("rule-all-day").onclick = () => {
  fields.from.value = fields.to.value = "";
  fields.from.focus();
  form.dispatchEvent(new Event("input"));
};
