// The Zones page's panel of states. Each press is saved at once.

import { cameraPath, get, inTurn, request, url } from "./api.js";
import { byId, changing, element, keyedList, setOptions, setText, tell } from "./dom.js";

const outcome = byId("state-outcome");
const form = byId("state-form");
const queue = inTurn();
let camera = "";
let turn = 0; // counts saves and cameras, so that a slow answer to an earlier question is not taken for news

const path = (rest = "") => cameraPath(camera, `states${rest}`);
const asOptions = (names) => names.map((name) => [name, name]);
const remover = (ariaLabel, onclick) => element("button", { type: "button", className: "remove", ariaLabel, onclick }, "×");

/** Resolves to whether it was saved. */
async function send(success, method, rest, parameters, body) {
  const [asked, address] = [camera, path(rest)];
  turn += 1;
  tell(outcome, "Applying…", "busy");
  try {
    const answer = await queue(() => request(method, address, parameters, body));
    if (asked === camera) render(answer);
    tell(outcome, success, "done");
    return true;
  } catch (error) {
    tell(outcome, error.message, "failed");
    outcome.scrollIntoView({ block: "nearest" });
    return false;
  } finally {
    if (document.activeElement === document.body) byId("state-list").focus({ preventScroll: true });
  }
}

function adder(label, placeholder, maxLength, add) {
  const input = element("input", { required: true, maxLength, placeholder, ariaLabel: label });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (await add(input.value.trim())) input.value = "";
  };
  return element("form", { className: "adder", onsubmit }, input, element("button", { className: "small" }, "Add"));
}

function exampleItem(state, value, { id, phrase, file }, index) {
  const label = phrase ?? file ?? `picture ${index + 1} of ${value}`;
  const src = url(path("/picture"), { state, example: id });
  const shown = phrase || file ? element("span", {}, label) : element("img", { src, alt: label });
  const remove = () =>
    (phrase || confirm(`Remove ${label} for good?`)) &&
    send("The example is removed.", "DELETE", "", { state, value, example: id });
  return element("li", {}, shown, remover(`Remove ${label}`, remove));
}

function valueItem(state, value) {
  const teach = (phrase) => send(`Taught “${value}”.`, "POST", "/examples", {}, { state, value, phrase });
  const button = element("button", { className: "small", onclick: () => teach() }, `This is ${value}`);
  const list = element("ul", { className: "state-examples" });
  const remove = () =>
    (!list.children.length || confirm(`Remove “${value}” with its examples?`)) &&
    send(`“${value}” is removed.`, "DELETE", "", { state, value });
  const phrases = adder(`A phrase for ${value}`, "or a phrase for it", 200, teach);
  const node = element("li", { className: "state-value" }, button, phrases, remover(`Remove ${value}`, remove), list);
  const examples = changing(list, (all) => list.replaceChildren(...all.map((each, i) => exampleItem(state, value, each, i))));
  // The pictures are cut by the zone, so they are fetched again when that changes.
  return { node, update: (own, zone) => examples.update(own.examples, zone) };
}

function advice({ zone, value, values }, zones) {
  const untaught = values.filter(({ examples }) => !examples.length).map(({ name }) => `“${name}”`);
  if (!zones.includes(zone)) return "Its zone is gone. Choose another.";
  if (untaught.length) return `Not taught yet: ${untaught.join(", ")}. Press its button while the picture shows it.`;
  return value === "unknown" ? "The picture fits none. Press the button of what it shows." : "";
}

function stateItem({ name: state }) {
  const now = element("output", { className: "chip", ariaLabel: `Value of ${state}` });
  const onchange = () => send("The zone is changed.", "PUT", "/zone", {}, { state, zone: chooser.value });
  const chooser = element("select", { ariaLabel: `Zone of ${state}`, onchange });
  const remove = () =>
    confirm(`Remove the state “${state}” with all its examples?`) && send(`“${state}” is removed.`, "DELETE", "", { state });
  const hint = element("p", { className: "hint" });
  const values = element("ul", { className: "state-values" });
  const listValues = keyedList(values, ({ name }) => name, ({ name }) => valueItem(state, name));
  const addValue = (value) => send(`“${value}” is added.`, "POST", "/values", {}, { state, value });
  const head = element("div", { className: "state-head" }, element("strong", {}, state), now, chooser, remover(`Remove ${state}`, remove));
  const node = element("li", {}, head, hint, values, adder(`Another value of ${state}`, "another value", 64, addValue));
  function update(own, zones) {
    setText(now, own.value ?? "not known yet");
    setText(hint, advice(own, zones));
    setOptions(chooser, asOptions([...new Set([...zones, own.zone])]));
    if (!queue.busy) chooser.value = own.zone;
    listValues(own.values, own.zone);
  }
  return { node, update };
}

const listStates = keyedList(byId("state-list"), ({ name }) => `${camera}/${name}`, stateItem);

function render({ states, zones, edited }) {
  listStates(states, zones);
  setOptions(form.elements.zone, asOptions(zones));
  form.hidden = !zones.length;
  byId("state-no-zone").hidden = Boolean(zones.length);
  byId("state-reset").hidden = !edited;
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const { state, zone, values } = Object.fromEntries(new FormData(form));
  const names = values.split(",").map((name) => name.trim());
  const body = { state: state.trim(), zone, values: names.filter(Boolean) };
  if (await send(`“${body.state}” is added.`, "POST", "", {}, body)) form.reset();
};
byId("state-reset").onclick = () =>
  confirm("Discard all that was taught here for this camera, and use the settings file’s states?") &&
  send("They are as in the settings file again.", "DELETE", "", {});

/** Shows a camera's states as they are now. */
export async function loadStates(name) {
  if (name !== camera) {
    [camera, turn] = [name, turn + 1];
    listStates([]);
    tell(outcome, "");
  }
  const askedAt = turn;
  const answer = queue.busy ? null : await get(path()).catch(() => null); // the banner tells of a lost connection
  if (answer && askedAt === turn) render(answer);
}
