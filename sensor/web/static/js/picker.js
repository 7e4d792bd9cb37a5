// Several names: the chosen ones as chips, and a menu or a field that adds one.

import { element, setOptions } from "./dom.js";

export const plain = (text) => text.normalize("NFC").trim().split(/\s+/).join(" ").toLowerCase();

/** `adder` is a select, or an input with a datalist. `anything` is what an empty list stands for. */
export function picker(adder, anything, shown = (name) => name) {
  const chips = element("span", { className: "chips" });
  const isMenu = adder instanceof HTMLSelectElement;
  let chosen = [];
  let offered = [];
  adder.after(chips);

  const has = (name) => chosen.some((other) => plain(other) === plain(name));

  function chip(name) {
    const onclick = () => {
      set(chosen.filter((other) => other !== name));
      adder.dispatchEvent(new Event("input", { bubbles: true }));
      adder.focus();
    };
    const text = shown(name);
    return element("button", { type: "button", className: "chip match", ariaLabel: `Remove ${text}`, onclick }, text);
  }

  function offer(names = offered) {
    offered = names;
    const rest = offered.filter((name) => !has(name)).map((name) => [name, shown(name)]);
    const prompt = !chosen.length ? anything : isMenu && !rest.length ? "No others" : "Add another…";
    if (isMenu) {
      setOptions(adder, [["", prompt], ...rest]);
    } else {
      adder.placeholder = prompt;
      if (adder.list.textContent !== rest.map(([name]) => name).join(""))
        adder.list.replaceChildren(...rest.map(([name]) => new Option(name)));
    }
  }

  function set(names) {
    chosen = names;
    chips.replaceChildren(...chosen.map(chip));
    offer();
  }

  /** With what is still in the field, so that Save loses no typing. Commas part it, unless a known name has them. */
  function get() {
    const isOne = isMenu || offered.some((name) => plain(name) === plain(adder.value));
    const added = (isOne ? [adder.value] : adder.value.split(/[,;]/)).map((name) => name.trim());
    return [...chosen, ...added].filter((name, at, all) => name && all.map(plain).indexOf(plain(name)) === at);
  }

  function fill(names) {
    adder.value = "";
    set(names);
  }

  // Arrows change a closed menu at once, so by keyboard only Enter makes a chip. One that came on leaving the field
  // would move the button that is being clicked.
  let browsing = false;
  adder.onchange = () => (isMenu ? !browsing : adder === document.activeElement) && fill(get());
  adder.onpointerdown = () => (browsing = false);
  adder.onkeydown = (event) => {
    browsing = event.key !== " ";
    if (event.key !== "Enter" || !adder.value) return;
    event.preventDefault();
    fill(get());
  };
  return { get, fill, offer };
}
