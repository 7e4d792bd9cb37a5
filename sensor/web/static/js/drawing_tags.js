// The names and sides that are written on a drawing.

import { element } from "./dom.js";

const SMALL_PIXELS = 90; // a name would hide an area that is narrower
const SIDE_PIXELS = [46, 26]; // from a line to the middle of its sides' labels, across and down

export function place(node, [x, y]) {
  Object.assign(node.style, { left: `${x * 100}%`, top: `${y * 100}%` });
  return node;
}

const tag = (point, kind, ...content) => place(element("span", { className: `tag ${kind}` }, ...content), point);

export const middle = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);

function areaTag({ name, points }, { clientWidth: width }) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  if ((Math.max(...xs) - Math.min(...xs)) * width >= SMALL_PIXELS) return tag(middle(points), "", name);
  const below = Math.min(...ys) < 0.2;
  const node = tag([middle(points)[0], below ? Math.max(...ys) : Math.min(...ys)], "", name);
  node.style.transform = `translateY(${below ? 22 : -22}px)`;
  return node;
}

/** A line's name at its first point, and its sides as they lie when looking from there to the second. */
function lineTags({ name, points: [from, to] }, { clientWidth: width, clientHeight: height }) {
  const heading = Math.atan2((to[1] - from[1]) * height, (to[0] - from[0]) * width);
  const beside = (node, angle) => {
    const [x, y] = [Math.cos(angle) * SIDE_PIXELS[0], Math.sin(angle) * SIDE_PIXELS[1]];
    node.style.transform = `translate(${x}px, ${y}px)`;
    return node;
  };
  const side = (word, angle) => {
    const arrow = element("i", { ariaHidden: "true" }, "→");
    arrow.style.rotate = `${angle}rad`;
    return beside(tag(middle([from, to]), "side", arrow, word), angle);
  };
  const title = tag(from, "", name);
  title.style.transform = `translate(${from[0] < 0.1 ? 40 : from[0] > 0.9 ? -40 : 0}%, ${from[1] < 0.1 ? 24 : -24}px)`;
  return [title, side("left", heading - Math.PI / 2), side("right", heading + Math.PI / 2)];
}

export const tags = (area, frame) => (area.kind === "line" ? lineTags : areaTag)(area, frame);
