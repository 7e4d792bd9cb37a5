// One rule in the list: what it waits for, its state, and its buttons.

import { request, rulePath } from "./api.js";
import { element, setText, tell, tellInView } from "./dom.js";
import { counted, moment } from "./format.js";
import { plain } from "./picker.js";
import { reworded } from "./refusals.js";

const SNOOZES = { "15 minutes": 900, "1 hour": 3600, "8 hours": 28_800, "24 hours": 86_400 };
const STATES = {
  armed: ["online", "Armed"],
  off_hours: ["idle", "Outside its hours"],
  snoozed: ["connecting", "Snoozed"],
  disarmed: ["connecting", "Disarmed"],
  set_aside: ["offline", "Set aside"],
};
const ORIGINS = { file: "From the settings file", edited: "From the settings file, changed here", console: "" };

const button = (text, onclick, kind = "") => element("button", { className: `small ${kind}`, onclick }, text);

export const whoIsTold = ({ notify }) => (notify?.length ? `Tells ${notify.join(", ")}` : "Sends no message");

/** A webhook that has no lists of its own gets nothing once no rule names it. */
export function silenceWarning({ sole_rule_of: hooks }, kept = []) {
  const silent = hooks.filter((hook) => !kept.map(plain).includes(plain(hook))).map((hook) => `“${hook}”`);
  if (!silent.length) return "";
  const [what, they] = silent.length > 1 ? ["webhooks", "they"] : ["webhook", "it"];
  return `No other rule names the ${what} ${silent.join(", ")}, so ${they} will then get nothing.`;
}

/** `changed` is called, and awaited, after each request. */
export function ruleItem(name, changed) {
  let entry = null;
  const outcome = element("p", { className: "outcome", role: "status" });

  async function act(method, verb, { parameters, body } = {}) {
    tell(outcome, "");
    await request(method, rulePath(name, verb), parameters, body).catch((error) =>
      tellInView(outcome, error.message, "failed"),
    );
    await changed();
  }

  async function sendTest() {
    tell(outcome, "Sending…", "busy");
    try {
      const { results } = await request("POST", rulePath(name, "test"));
      const lines = results.map(({ destination: to, problem }) => (problem ? `${to}: ${problem}.` : `Sent to ${to}.`));
      tellInView(outcome, lines.join(" "), results.some(({ problem }) => problem) ? "failed" : "done");
    } catch (error) {
      tellInView(outcome, error.message, "failed");
    }
  }

  const isSilenced = () => ["snoozed", "disarmed"].includes(entry.state);
  const arming = button("", () => act("POST", isSilenced() ? "arm" : "disarm"));
  const spans = element("span", { className: "row", hidden: true });
  const snooze = button("Snooze…", () => showSpans(spans.hidden));
  function showSpans(shown) {
    spans.hidden = !shown;
    snooze.ariaExpanded = String(shown);
    (shown ? spans.firstChild : snooze).focus();
  }
  for (const [text, seconds] of Object.entries(SNOOZES))
    spans.append(button(text, () => [showSpans(false), act("POST", "snooze", { body: { seconds } })]));
  const test = button("Send a test", sendTest);
  /** `kept` are the destinations that the rule has afterwards. */
  function actIfSure(question, kept, method, verb) {
    const parameters = { revision: entry.revision };
    if (confirm(`${question} ${silenceWarning(entry, kept)}`.trim())) act(method, verb, { parameters });
  }
  const remove = () => actIfSure(`Remove the rule “${name}”?`, [], "DELETE", "");
  const restore = button(
    "Go back to the file’s",
    () => actIfSure(`Discard the changes made here to “${name}”?`, entry.restored_notify, "POST", "restore"),
    "quiet",
  );
  const edit = element(
    "a",
    { className: "button small", href: `#rules?${new URLSearchParams({ edit: name })}` },
    "Change",
  );
  const [state, text, facts] = [element("span"), element("p"), element("p", { className: "hint" })];
  const problem = element("p", { className: "failed" });
  const blindness = element("p", { className: "doubtful" });
  const standing = element("a", { className: "chip alarm" });
  const node = element(
    "li",
    { className: "rule", ariaLabel: name },
    element(
      "header",
      {},
      element("h3", {}, name),
      element("button", { className: "remove", ariaLabel: `Remove ${name}`, onclick: remove }, "×"),
    ),
    ...[element("span", { className: "row" }, state, standing), text, problem, blindness, facts],
    element("span", { className: "row" }, edit, arming, snooze, test, restore),
    ...[spans, outcome],
  );

  function update(latest) {
    entry = latest;
    const doubt = entry.state === "armed" && entry.cannot_tell;
    const [look, word] = doubt ? ["connecting", "Cannot tell"] : STATES[entry.state];
    const told = entry.rule.notify ?? [];
    state.className = `state ${look}`;
    setText(state, entry.snoozed_until ? `${word} until ${moment(entry.snoozed_until)}` : word);
    setText(text, entry.text);
    setText(problem, entry.problem ? `It raises no alert, because ${reworded(entry.problem)}` : "");
    setText(blindness, doubt ? `It cannot tell now, because ${doubt}.` : "");
    setText(facts, [whoIsTold(entry.rule), ORIGINS[entry.origin]].filter(Boolean).join(" · "));
    setText(arming, isSilenced() ? "Arm" : "Disarm");
    arming.hidden = snooze.hidden = test.hidden = entry.state === "set_aside";
    test.hidden ||= !told.length;
    restore.hidden = entry.origin !== "edited";
    standing.hidden = !entry.standing.length;
    standing.href = `#alert=${entry.standing.at(-1)}`;
    setText(standing, `${counted(entry.standing.length, "alert")} standing`);
  }
  return { node, update };
}
