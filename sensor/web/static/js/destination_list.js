// The Messages page: each destination with its state, and what can be done to it.

import { coalesced, get, request } from "./api.js";
import { destinationPath, sendTest, sentence, setTelling } from "./destination_calls.js";
import { editedDestination, offer, openForm, saves } from "./destination_form.js";
import { byId, element, keyedList, setText, tell, tellInView } from "./dom.js";
import { live } from "./live.js";
import { showLink } from "./message_link.js";

const REST = 2000; // between looks at what others have saved
const outcome = byId("destinations-outcome");
let turn = 0; // an answer that was asked for before a change is dropped

const quoted = (names) => names.map((name) => `“${name}”`).join(", ");

function changed(words, kind) {
  tellInView(outcome, words, kind);
  turn += 1;
  return load();
}

function newItem({ name }) {
  let entry = null;
  const button = (text, onclick) => element("button", { className: "small", onclick }, text);
  const [facts, told] = [element("p", { className: "hint" }), element("p")];
  const trouble = element("p", { className: "failed" });
  const result = element("p", { className: "outcome", role: "status" });
  const change = button("Change", () => openForm(entry));
  const remove = button("Remove", removeIt);
  const test = button("Send a test", async () => {
    if (result.matches(".busy")) return;
    tell(result, "Sending…", "busy");
    await sendTest(destinationPath(name, "test")).then(
      () => tellInView(result, `Sent to ${name}.`, "done"),
      (error) => tellInView(result, error.message, "failed"),
    );
  });

  async function removeIt() {
    const { rules } = entry;
    const untold = rules.length ? ` The rule${rules.length > 1 ? "s" : ""} ${quoted(rules)} will no longer tell it.` : "";
    if (!confirm(`Remove “${name}”?${untold} Messages that still wait for it are discarded.`)) return;
    tell(outcome, "Applying…", "busy");
    try {
      await setTelling(name, new Map(rules.map((rule) => [rule, false])));
      await request("DELETE", destinationPath(name));
    } catch (error) {
      return changed(error.message, "failed");
    }
    if (editedDestination() === name) openForm(null);
    byId("destination-list").focus();
    await changed(`Removed “${name}”.`, "done");
  }

  function update(latest) {
    entry = latest;
    const { server, to, chat } = entry.fields ?? {};
    const isOwn = entry.origin === "console";
    setText(facts, [entry.service_name, to ?? chat ?? server, !isOwn && "from the settings"].filter(Boolean).join(" · "));
    setText(told, entry.rules.length ? `Gets the alerts of ${quoted(entry.rules)}.` : "No rule tells it yet.");
    told.className = entry.rules.length ? "" : "warning";
    setText(trouble, entry.problem ? sentence(entry.problem) : "");
    change.hidden = remove.hidden = !isOwn;
  }
  const buttons = element("div", { className: "row" }, test, change, remove);
  const node = element("li", { ariaLabel: name }, element("h3", {}, name), facts, told, trouble, buttons, result);
  return { node, update };
}

const list = keyedList(byId("destination-list"), ({ name }) => name, newItem);

async function load() {
  if (byId("messages").hidden) return;
  const asked = turn;
  const answers = await Promise.all([get("destinations"), get("rules")]).catch(() => null); // the banner tells of it
  if (!answers || asked !== turn) return;
  const [{ destinations, link }, { rules }] = answers;
  list(destinations);
  byId("destinations-none").hidden = destinations.length > 0;
  offer({ destinations, rules });
  showLink(link);
}

saves.addEventListener("saved", ({ detail }) => changed(detail.words, detail.kind));
live.addEventListener("state", coalesced(load, REST));

export const showDestinations = load;
