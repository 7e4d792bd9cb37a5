// The examples of the phrase in the form: files of the settings, and past events. It emits "change".

import { url } from "./api.js";
import { byId, element, setText } from "./dom.js";

export const isEvent = (example) => example.startsWith("event:");

export function thumbnail(src, otherwise = "No picture") {
  const holder = element("span", { className: "thumbnail" });
  const missing = () => holder.replaceChildren(element("span", { className: "missing" }, otherwise));
  const image = src && element("img", { loading: "lazy", alt: "", src, onerror: missing });
  if (src) holder.append(element("a", { href: src, target: "_blank", ariaLabel: "Open the picture" }, image));
  else missing();
  return holder;
}

/** For beneath a result's card. */
export function exampleButton(onclick) {
  const button = element("button", { className: "small quiet example", onclick });
  const show = (chosen) => {
    button.ariaPressed = String(chosen);
    setText(button, chosen ? "✓ An example" : "Use as example");
  };
  show(false);
  return { button, show };
}

function item(example, index) {
  const picture = url(`examples/${example.split(/[:/]/).at(-1)}/picture`);
  const onclick = () => {
    examples.toggle(example);
    byId("phrase-save").focus();
  };
  return element(
    "li",
    { title: example },
    isEvent(example) ? thumbnail(picture, "A past event") : thumbnail(null, example),
    element("button", { className: "remove", ariaLabel: `Remove example ${index + 1}`, onclick }, "×"),
  );
}

export const examples = Object.assign(new EventTarget(), {
  list: [],

  show(list) {
    this.list = list;
    byId("example-list").replaceChildren(...list.map(item));
    byId("examples").hidden = !list.length;
  },

  add(...more) {
    this.change([...new Set([...this.list, ...more])]);
  },

  toggle(example) {
    this.change(this.list.includes(example) ? this.list.filter((other) => other !== example) : [...this.list, example]);
  },

  change(list) {
    this.show(list);
    this.dispatchEvent(new Event("change"));
  },
});
