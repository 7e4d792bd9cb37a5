// The requests that the list of destinations and their form share.

import { get, request, rulePath } from "./api.js";
import { noteTest } from "./guide.js";
import { plain } from "./picker.js";

// The sensor's words are about an Apprise address in the settings file.
const REWORDINGS = [
  ["set public = true", "tick “Strangers may read it”"],
  ["the url's scheme and port", "the server and its port"],
  ["the url's user", "the user name"],
  ["the url", "what you typed"],
  ["is one of the [webhooks]", "is a “Webhook”"],
];

export const inFormWords = (text) => REWORDINGS.reduce((all, [from, to]) => all.replace(from, to), text);

export const sentence = (text) => `${text[0].toUpperCase()}${inFormWords(text.slice(1))}.`;

export const destinationPath = (name, verb = "") => `destinations/${encodeURIComponent(name)}${verb && `/${verb}`}`;

/** Throws unless it has arrived whole. */
export async function sendTest(path, body) {
  const { problem } = await request("POST", path, {}, body);
  if (problem) throw new Error(sentence(problem));
  noteTest();
}

/** `changes` is a Map that says, by rule, whether the rule is to tell the destination. */
export async function setTelling(destination, changes) {
  for (const [name, tells] of changes) {
    try {
      const { rule, revision } = await get(rulePath(name));
      const others = (rule.notify ?? []).filter((other) => plain(other) !== plain(destination));
      const notify = tells ? [...others, destination] : others;
      if (notify.length !== (rule.notify ?? []).length)
        await request("PUT", rulePath(name), {}, { rule: { ...rule, notify }, revision });
    } catch (error) {
      throw new Error(`The rule “${name}” is unchanged. ${error.message}`);
    }
  }
}
