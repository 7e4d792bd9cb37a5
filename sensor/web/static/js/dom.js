// Building the page. Text only ever goes in as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/** Leaves an unchanged text alone, so that screen readers do not repeat it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function note(title, advice = "", kind = "") {
  return element("div", { className: `note ${kind}` }, element("strong", {}, title), element("p", {}, advice));
}

export function tell(node, text, kind = "") {
  node.className = `outcome ${kind}`;
  setText(node, text);
}

/** For the answer to a button, which on a phone may lie behind the bottom bar. */
export function tellInView(node, text, kind) {
  tell(node, text, kind);
  node.scrollIntoView({ block: "nearest" });
}

/** `choices` are [value, text]. An unchanged list is left alone, since it may be open. */
export function setOptions(select, choices) {
  const isListed = ([value, text], i) => select[i].value === value && select[i].textContent === text;
  if (choices.length === select.length && choices.every(isListed)) return;
  const chosen = select.value;
  select.replaceChildren(...choices.map(([value, text]) => new Option(text, value)));
  if (choices.some(([value]) => value === chosen)) select.value = chosen;
}

/** Puts `nodes` into `parent` in order, and keeps the focus on one that has to move. */
export function arrange(parent, nodes) {
  const focused = document.activeElement;
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  nodes.forEach((node, index) => {
    if (parent.children[index] !== node) parent.insertBefore(node, parent.children[index] ?? null);
  });
  if (focused !== document.activeElement && parent.contains(focused)) focused.focus({ preventScroll: true });
}

export function placeBox(node, box) {
  node.hidden = !box;
  if (!box) return;
  const [x0, y0, x1, y1] = box.map((side) => side * 100);
  Object.assign(node.style, { left: `${x0}%`, top: `${y0}%`, width: `${x1 - x0}%`, height: `${y1 - y0}%` });
}

/** Gives a function that lists things in `holder`. Each keeps what `create` made, and so its focus and its picture. */
export function keyedList(holder, keyOf, create) {
  let entries = new Map();
  return (things, ...more) => {
    entries = new Map(things.map((thing) => [keyOf(thing), entries.get(keyOf(thing)) ?? create(thing)]));
    for (const thing of things) entries.get(keyOf(thing)).update?.(thing, ...more);
    arrange(
      holder,
      [...entries.values()].map(({ node }) => node),
    );
  };
}

/** An entry for that, which is built again only when its things have changed. */
export function changing(node, build) {
  let shown = null;
  function update(...things) {
    if (JSON.stringify(things) !== shown) build(...things);
    shown = JSON.stringify(things);
  }
  return { node, update };
}
