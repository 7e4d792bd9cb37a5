// The sensor's refusals speak of keys, as programs and the settings file know them. This says them as the forms do.

const ruleLabel = (key) => document.querySelector(`#rule-form .field[data-key="${key}"]`)?.firstChild.textContent.trim();
const labelIn = (labels) => (key) => (Object.hasOwn(labels, key) ? labels[key] : null);
const phraseLabel = labelIn({ name: "Phrase", also: "Other wordings", threshold: "Threshold", examples: "Examples" });

// A key's label in the form, by the first part of the request's path.
const LABELS = {
  rules: (key) => (["rule", "name"].includes(key) ? "Name" : ruleLabel(key.replace(/\W/g, ""))),
  phrases: phraseLabel,
  search: phraseLabel,
  cameras: labelIn({
    name: "Name",
    title: "Name",
    address: "Address",
    record_address: "The larger stream",
    record_source: "The larger stream",
    username: "User name",
    password: "Password",
    channel: "Channel",
  }),
};
// Those that speak of a key in mid-sentence, or advise what only the settings file can do.
const REWORDINGS = [
  [/^for_seconds: it must be at most \d+/, "for_seconds: the longest wait is a week"],
  [/^state: it is empty.*/, "state: choose one, or first teach one on the Zones page"],
  [/^with unattended, .*/, "kinds: choose what is left behind, such as a bag, and take out “person”"],
  [/^there is no assistant to ask; .*/, "ask: the settings file names no assistant, so take out the question"],
  [/is in both actions and not_actions/, "is under both “Doing” and “Clearly not”"],
  [/give a rule the phrase without its negation, .*/, "in a rule put the phrase without its negation under “Clearly not”"],
  [/in the camera's actions/, "on the Phrases page"],
  [/leave hours out/, "press “All day”"],
  [/add it under \[\w+\.NAME\]/, "add it first"],
  [/set its username too/, "type that too"],
  [/, since rules write STATE:VALUE/, "; take it out"],
  [/^an example can be added here only as .*/, "an example that is a file can be added only in the settings file"],
  [/^the (zones|masks|lines): it may have at most (\d+) entries/, "the limit for a camera is $2 $1; remove one"],
  [/\bpolygon\b/, "shape"],
];
const ORIGIN = /^(?:the rule: |the search text: |(not saved: ))?(.*)/s;
const KEY = /^(?:'([\w.]+)' is wrong|([a-z_]+(?:\.[\w-]+)*)): (.*)/s;

const rewordedWithKey = (cause) => REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), cause);

function labelled(cause, labelOf) {
  const [, quoted, bare, reason] = cause.match(KEY) ?? [];
  if (!reason) return cause;
  const label = (quoted ?? bare).split(".").map(labelOf).findLast(Boolean);
  if (label) return `“${label}”: ${reason}`;
  // A bare word may be the user's own, such as the name of a camera.
  return quoted || /[_.]/.test(bare) || bare === "actions" ? reason.replace(/^it /, "a value ") : cause;
}

/** For a cause that goes into a sentence of the page's own. */
export const reworded = (cause) => rewordedWithKey(cause).replace(/^\w+: /, "");

/** Makes a sentence of what the sensor said to a request for `path`. */
export function inFormWords(error, path) {
  const [, origin = "", cause] = error.match(ORIGIN);
  const text = origin + labelled(rewordedWithKey(cause), LABELS[path.split("/")[0]] ?? (() => null));
  return `${text[0].toUpperCase()}${text.slice(1)}${/[.?]$/.test(text) ? "" : "."}`;
}
