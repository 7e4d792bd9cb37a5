// The Rules page: the list, and beside it the editor or the recent alerts.

import { showRecentAlerts } from "./alerts.js";
import { coalesced, get, request, rulePath } from "./api.js";
import { openedClip } from "./clip.js";
import { arrange, byId, element, note, tell } from "./dom.js";
import { live } from "./live.js";
import { editor, editorAddress, leaveEditor, openEditor } from "./rule_editor.js";
import { offerChoices } from "./rule_form.js";
import { ruleItem } from "./rule_item.js";

const REST = 400;

const outcome = byId("rules-outcome");
const empty = element("li", {}, note("No rules yet", "A rule says what is worth an alert, and who is told."));
let items = new Map();
let removedItems = new Map();

function removedItem(name) {
  const onclick = () =>
    request("POST", rulePath(name, "restore")).then(refresh, (error) => tell(outcome, error.message, "failed"));
  return element(
    "li",
    { className: "row hint" },
    `“${name}” is in the settings file, and was removed here.`,
    element("button", { className: "small quiet", ariaLabel: `Restore ${name}`, onclick }, "Restore"),
  );
}

function render(listing) {
  const { rules, removed } = listing;
  items = new Map(rules.map(({ name }) => [name, items.get(name) ?? ruleItem(name, changed)]));
  removedItems = new Map(removed.map((name) => [name, removedItems.get(name) ?? removedItem(name)]));
  for (const entry of rules) items.get(entry.name).update(entry);
  const nodes = [...[...items.values()].map(({ node }) => node), ...removedItems.values()];
  arrange(byId("rule-list"), nodes.length ? nodes : [empty]);
  offerChoices(listing);
}

// Others change rules too, and a snooze ends by itself, so it follows the sensor's state.
const refresh = coalesced(async () => {
  if (!byId("rules").hidden) await get("rules").then(render, () => {}); // the banner tells of a lost connection
}, REST);

function changed() {
  tell(outcome, "");
  return refresh();
}

function showAddress() {
  if (!byId("rules").hidden && !openedClip()) history.replaceState(null, "", editorAddress() ?? "#rules");
}

export async function showRules(parameters) {
  const address = location.hash;
  tell(outcome, "");
  showRecentAlerts();
  if (!parameters.has("edit") && !parameters.has("new")) leaveEditor();
  try {
    const listing = await get("rules");
    if (location.hash !== address) return;
    render(listing);
    const entry = parameters.has("new") ? {} : listing.rules.find(({ name }) => name === parameters.get("edit"));
    if (entry) openEditor(entry);
    else if (parameters.has("edit")) tell(outcome, `There is no rule “${parameters.get("edit")}”.`, "failed");
    showAddress();
  } catch (error) {
    tell(outcome, error.message, "failed");
  }
}

function afterEditing() {
  showAddress();
  if (!editorAddress()) byId("rule-new").focus();
}

editor.addEventListener("closed", afterEditing);
editor.addEventListener("saved", ({ detail: { name } }) => {
  tell(outcome, `Saved “${name}”.`, "done");
  afterEditing();
  refresh();
});
live.addEventListener("state", refresh);
