// Making or changing one rule. It emits "saved", with the rule, and "closed".

import { get, inTurn, request, rulePath } from "./api.js";
import { byId, element, setText, tell, tellInView } from "./dom.js";
import { CLASH_ADVICE, merged, mergedMembers } from "./merging.js";
import { inFormWords } from "./refusals.js";
import { fillRule, form, newRule, offeredStates, readRule } from "./rule_form.js";
import { silenceWarning, whoIsTold } from "./rule_item.js";
import { preview } from "./rule_preview.js";
import { guardWork } from "./unsaved.js";

const STARTING_POINTS = {
  "Person at night": { kinds: ["person"], hours: "22:00-06:00" },
  "Someone stays": { kinds: ["person"], for_seconds: 30 },
  "Fallen and stays down": { kinds: ["person"], actions: ["falling down", "lying on the floor"], for_seconds: 10 },
  "Bag left behind": { kinds: ["bag"], unattended: true, for_seconds: 30 },
  "More than five people": { kinds: ["person"], at_least: 6 },
  "Till unattended": { kinds: ["person"], at_most: 0, for_seconds: 300 },
  "Nobody has moved": { kinds: ["person"], motionless: true, for_seconds: 14_400, hours: "08:00-20:00" },
  "Parcel left": { object: "left" },
  "Parcel taken": { object: "taken" },
  "Door left open": {
    get state() {
      return offeredStates().find((state) => /:open/i.test(state)) ?? "";
    },
    for_seconds: 600,
  },
  "Camera gone dark": { tampered: true },
  "Camera offline": { offline: true, for_seconds: 60 },
};

const nameInput = form.elements.title;
const outcome = byId("rule-outcome");
const queue = inTurn();
// The `name` and `revision` that it replaces, null for a new rule, the form as it `began`, and the `suggestedHours`
// that a starting point has put there.
let open = null;
let lastSent = null;

export const editor = new EventTarget();

export const editorAddress = () => open && `#rules?${open.name ? new URLSearchParams({ edit: open.name }) : "new"}`;

const typed = () => JSON.stringify([nameInput.value, readRule()]);
const isUnsaved = () => open !== null && typed() !== open.began;

function adopt({ name = null, revision = null }, began) {
  Object.assign(open, { name, revision, began });
  setText(byId("rule-editor-title"), name ? `Change “${name}”` : "New rule");
  setText(byId("rule-save"), "Save rule");
  byId("rule-starts").hidden = Boolean(name);
}

/** Takes an entry of /api/rules, or {} for a new rule. Says whether the user let it. */
export function openEditor(entry) {
  if (open?.name === (entry.name ?? null) && isUnsaved()) {
    preview(readRule());
    return true;
  }
  if (isUnsaved() && !confirm("Discard the unsaved rule?")) return false;
  open = {};
  nameInput.value = entry.name ?? "";
  fillRule(entry.rule ?? newRule());
  adopt(entry, typed());
  tell(outcome, entry.problem ? `Set aside. ${inFormWords(entry.problem, "rules")}` : "", "failed");
  byId("rule-editor").hidden = false;
  byId("rule-editor-title").focus();
  preview(null);
  preview(readRule());
  return true;
}

/** Unsaved work stays, as while its zone is being drawn on another page. */
export function leaveEditor() {
  if (isUnsaved()) preview(readRule());
  else close();
}

function close() {
  open = null;
  byId("rule-editor").hidden = true;
  preview(null);
}

/** Half of one condition and half of another could be a rule that neither wants, so a condition is kept whole. */
function joined(...versions) {
  const part = (pick) => merged(...versions.map(pick));
  return {
    ...part(({ notify, hours, days, ask, ...condition }) => condition),
    ...part(({ hours, days }) => ({ hours, days })),
    ...part(({ ask }) => ({ ask })),
    notify: mergedMembers(...versions.map(({ notify }) => notify)),
  };
}

/** What was changed here stays, and the rest of the form becomes theirs. The next save replaces their rule. */
async function offerToReplace(session, error) {
  const theirs = await get(rulePath(session.name)).catch(() => null);
  if (session !== open) return;
  open.revision = theirs?.revision ?? null;
  setText(byId("rule-save"), theirs ? "Replace theirs with mine" : "Save it anew");
  if (!theirs) return tellInView(outcome, error.message, "failed");
  const [[, seen], mine] = [JSON.parse(open.began), readRule()];
  fillRule(theirs.rule);
  open.began = JSON.stringify([theirs.name, readRule()]);
  fillRule(joined(seen, mine, readRule()));
  preview(readRule());
  tellInView(outcome, `${error.message} Theirs is: ${theirs.text} ${whoIsTold(theirs.rule)}. ${CLASH_ADVICE}`, "failed");
}

async function save(session, sent, rule, typedName) {
  const name = session.revision ? session.name : typedName;
  tellInView(outcome, "Applying…", "busy");
  try {
    const now = session.name && (await get(rulePath(name)).catch(() => null)); // if it fails, so does the save
    const warning = now?.revision === session.revision && silenceWarning(now, rule.notify);
    if (warning && !confirm(`${warning} Save it all the same?`)) return tell(outcome, "Not saved.");
    const saved = await request("PUT", rulePath(name), {}, { rule, revision: session.revision, name: typedName });
    Object.assign(session, { name: saved.name, revision: saved.revision });
    if (session === open && typed() === sent) close();
    else if (session === open) {
      adopt(saved, sent);
      tell(outcome, "Saved, but not what you have changed since.");
    }
    editor.dispatchEvent(new CustomEvent("saved", { detail: saved }));
  } catch (error) {
    if (error.status === 409 && session === open) await offerToReplace(session, error);
    else if (session === open) tellInView(outcome, error.message, "failed");
    else tell(byId("rules-outcome"), `“${name}”: ${error.message}`, "failed");
  }
}

form.onsubmit = (event) => {
  event.preventDefault();
  const asked = [open, typed(), readRule(), nameInput.value.trim()];
  // A second click waits for the first. It is dropped only if it has nothing new.
  if (!queue.busy || asked[1] !== lastSent) queue(() => save(...asked));
  lastSent = asked[1];
};
form.addEventListener("input", ({ target }) => {
  if (target !== nameInput) preview(readRule());
});
byId("rule-cancel").onclick = () => {
  close();
  editor.dispatchEvent(new Event("closed"));
};
for (const [title, rule] of Object.entries(STARTING_POINTS)) {
  const onclick = () => {
    const { cameras, zones, notify, hours, days, ask } = readRule();
    const ownHours = hours !== open.suggestedHours && hours;
    open.suggestedHours = ownHours ? null : rule.hours;
    if (!nameInput.value || Object.hasOwn(STARTING_POINTS, nameInput.value)) nameInput.value = title;
    fillRule(rule, { cameras, zones, notify, days, ask, hours: ownHours || rule.hours });
    preview(readRule());
  };
  byId("rule-starts").append(element("button", { type: "button", className: "small", onclick }, title));
}
guardWork("Rules", isUnsaved);
