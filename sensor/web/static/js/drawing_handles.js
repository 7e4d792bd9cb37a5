// What a finished area is changed by: its inside moves it, a corner moves alone, and a + on a side adds a corner.

import { element } from "./dom.js";
import { middle, place } from "./drawing_tags.js";

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const MIN_POINTS = 3;
const STEP = 0.01;
const LARGE_STEP = 0.1;
const SLIP_PIXELS = 3; // a tap may wander this far, and moves nothing
const ROOMY_PIXELS = 56; // on a shorter side, a + would cover the corners

export const inside = (point) => point.map((value) => Math.round(Math.min(1, Math.max(0, value)) * 1e4) / 1e4);

/** How far an arrow key moves something. */
export function keyStep(event, zoom) {
  event.preventDefault();
  return ARROWS[event.key].map((way) => (way * (event.shiftKey ? LARGE_STEP : STEP)) / zoom);
}

const along = (points, axis) => points.map((point) => point[axis]);

/** The points stop together at the picture's edge, so that a shape keeps its form. */
export function shifted(points, step) {
  const [across, down] = step.map((length, axis) =>
    Math.min(Math.max(length, -Math.min(...along(points, axis))), 1 - Math.max(...along(points, axis))),
  );
  return points.map(([x, y]) => inside([x + across, y + down]));
}

/** The share of the picture that its bounding box takes. */
const extent = ({ points }) =>
  [0, 1].reduce((size, axis) => size * (Math.max(...along(points, axis)) - Math.min(...along(points, axis))), 1);

/**
 * Returns an area's `nodes`, and `update`, which puts them where its points are and shows what is chosen.
 * The `drawing` has its `frame`, its `scale`, what is `chosen`, and `choose`, `trace`, `render` and `removeCorner`.
 */
export function handles(area, drawing) {
  const side = (index) => [area.points[index], area.points[(index + 1) % area.points.length]];

  /** `grab` is called when a move begins, and returns the function that takes how far it has gone. */
  function movable(className, ariaLabel, choose, grab) {
    const node = element("button", { className: `${className} ${area.kind}`, ariaLabel, onfocus: choose });
    let [from, move] = [null, null];
    node.onpointerdown = (event) => {
      if (event.button !== 0) return;
      // A finger that comes down in an area which is not chosen may want to scroll.
      if (event.pointerType === "touch" && node.matches(".inside:not(.chosen)")) return;
      [from, move] = [event, null];
      node.setPointerCapture(event.pointerId);
      choose();
    };
    node.onpointermove = (event) => {
      if (!node.hasPointerCapture(event.pointerId) || event.pointerId !== from?.pointerId) return;
      const [across, down] = [event.clientX - from.clientX, event.clientY - from.clientY];
      if (!move && Math.hypot(across, down) <= SLIP_PIXELS) return;
      (move ??= grab())([across / drawing.frame.clientWidth, down / drawing.frame.clientHeight]);
      drawing.trace();
    };
    // Chromium would take a quick drag for a fling, and the next tap for the wish to stop that.
    node.addEventListener("touchmove", (event) => from && event.preventDefault(), { passive: false });
    node.onlostpointercapture = () => {
      if (move) drawing.render();
      from = move = null;
    };
    node.onclick = choose;
    node.onkeydown = (event) => {
      if (event.key === "Delete") drawing.removeCorner();
      if (!(event.key in ARROWS)) return;
      grab()(keyStep(event, drawing.scale));
      drawing.render();
    };
    return node;
  }

  function grabArea() {
    const { points } = area;
    return (step) => (area.points = shifted(points, step));
  }

  function grabCorner(index) {
    const point = area.points[index];
    return (step) => ([area.points[index]] = shifted([point], step));
  }

  function addCorner(after) {
    area.points.splice(after + 1, 0, inside(middle(side(after))));
    corners.splice(after + 1, 0, adders[after]); // it stands in until the next render, since it holds the pointer
    adders[after].className = `handle ${area.kind}`;
    adders.length = 0;
    drawing.choose(area, after + 1);
    return grabCorner(after + 1);
  }

  function adder(_, index) {
    const label = `Add a corner to ${area.name} after point ${index + 1}`;
    const node = movable("handle adding", label, () => {}, () => addCorner(index));
    node.onclick = () => {
      if (adders.length) addCorner(index);
      drawing.render();
    };
    return node;
  }

  const isLine = area.kind === "line";
  const body = movable(isLine ? "handle grip" : "inside", `Move ${area.name}`, () => drawing.choose(area), grabArea);
  const corners = area.points.map((_, index) =>
    movable("handle", `Point ${index + 1} of ${area.name}`, () => drawing.choose(area, index), () => grabCorner(index)),
  );
  const adders = isLine ? [] : area.points.map(adder);
  const nodes = [body, ...corners.flatMap((corner, index) => [corner, adders[index]].filter(Boolean))];

  function isRoomy([[x0, y0], [x1, y1]]) {
    return Math.hypot((x1 - x0) * drawing.frame.clientWidth, (y1 - y0) * drawing.frame.clientHeight) >= ROOMY_PIXELS;
  }

  function update() {
    const { area: chosen, corner } = drawing.chosen ?? {};
    body.ariaPressed = String(chosen === area);
    if (isLine) {
      place(body, middle(area.points));
      body.hidden = !isRoomy(area.points) && body !== document.activeElement;
    } else {
      body.style.clipPath = `polygon(${area.points.map(([x, y]) => `${x * 100}% ${y * 100}%`)})`;
      body.style.zIndex = Math.round(100 * (1 - extent(area))); // one that lies within another stays in reach
    }
    corners.forEach((node, index) => {
      place(node, area.points[index]);
      node.ariaPressed = String(chosen === area && corner === index);
    });
    for (const node of nodes) {
      node.classList.toggle("chosen", chosen === area);
      if (!node.matches(".adding")) continue;
      const index = adders.indexOf(node);
      node.hidden = chosen !== area || index < 0 || !isRoomy(side(index));
      if (!node.hidden) place(node, middle(side(index)));
    }
  }

  return { nodes, update, focus: (corner) => (corners[corner] ?? body).focus({ preventScroll: true }) };
}
