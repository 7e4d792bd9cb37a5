// The sensor's refusals of a rule speak of its keys in the settings. This says them as the form does.

import { form } from "./rule_form.js";

const REWORDINGS = [
  [/^for_seconds: it must be at most \d+/, "for_seconds: the longest wait is a week"],
  [/^state: it is empty.*\./, "state: choose one, or first teach one on the Zones page."],
  [/^with unattended, .*\./, "kinds: choose what is left behind, such as a bag, and take out “person”."],
  [/is in both actions and not_actions/, "is under both “Doing” and “Clearly not”"],
  [/give a rule the phrase without its negation, .*\./, "put the phrase without its negation under “Clearly not”."],
  [/in the camera's actions/, "on the Phrases page"],
  [/leave hours out/, "press “All day”"],
  [/^there is no assistant to ask; .*/i, "ask: the settings file names no assistant, so take out the question."],
  [/^rule: a rule's name/, "a name"],
];

function labelled(prefix, key) {
  const label = form.querySelector(`.field[data-key="${key}"]`)?.firstChild.textContent.trim();
  return label ? `“${label}”: ` : prefix;
}

export function inFormWords(message) {
  const [, origin = "", cause] = message.match(/^(?:The rule: |(Not saved: ))?(.*)/s);
  const reworded = REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), cause);
  const text = origin + reworded.replace(/^(\w+)(?:\.\d+)?: /, labelled);
  return text[0].toUpperCase() + text.slice(1);
}
