// Polygons and lines on a camera's picture, drawn and moved by pointer or keyboard.

import { element, shape } from "./dom.js";
import { livePicture } from "./picture.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 0.01;
const LARGE_STEP = 0.1;
const MIN_POINTS = 3;
const SIDE_PIXELS = [46, 26]; // from a line to the middle of its sides' labels, across and down

const inside = (point) => point.map((value) => Math.round(Math.min(1, Math.max(0, value)) * 1e4) / 1e4);

function place(node, [x, y]) {
  Object.assign(node.style, { left: `${x * 100}%`, top: `${y * 100}%` });
}

function tag(point, kind, ...content) {
  const node = element("span", { className: `tag ${kind}` }, ...content);
  place(node, point);
  return node;
}

const middle = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);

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

function nudged([x, y], event) {
  const [across, down] = ARROWS[event.key].map((way) => way * (event.shiftKey ? LARGE_STEP : STEP));
  event.preventDefault();
  return inside([x + across, y + down]);
}

/** An area is {kind, name, points}. It emits "change" whenever the areas or the draft do. */
export class Drawing extends EventTarget {
  areas = [];
  draft = null; // the area being drawn
  #holder;
  #frame;
  #outlines = shape("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" });
  #marks = element("span", { className: "marks" });
  #cursor = element("span", { className: "cursor", hidden: true });
  #cursorAt = [0.5, 0.5];

  constructor(holder, camera) {
    super();
    this.#holder = holder;
    this.#frame = livePicture(camera, [this.#outlines, this.#marks, this.#cursor]).frame;
    holder.append(this.#frame);
    new ResizeObserver(() => this.#label()).observe(this.#frame);
    holder.addEventListener(
      "click",
      (event) => this.draft && !event.target.closest("button") && this.#add(this.#pointAt(event)),
    );
    holder.addEventListener("keydown", (event) => this.draft && this.#key(event));
  }

  get canFinish() {
    return this.draft?.points.length >= (this.draft?.kind === "line" ? 2 : MIN_POINTS);
  }

  show(areas) {
    this.areas = areas;
    this.cancel();
  }

  begin(kind, name) {
    this.draft = { kind, name, points: [] };
    this.render();
    this.#holder.focus();
  }

  undo() {
    this.draft.points.pop();
    this.render();
  }

  cancel() {
    this.draft = null;
    this.render();
  }

  finish() {
    if (!this.canFinish) return;
    this.areas.push(this.draft);
    this.cancel();
  }

  render() {
    const { areas, draft } = this;
    this.#holder.classList.toggle("drafting", Boolean(draft));
    if (!draft) this.#cursor.hidden = true;
    const handles = (draft ? [draft] : areas).flatMap((area) =>
      area.points.map((_, index) => this.#handle(area, index)),
    );
    this.#marks.replaceChildren(...handles);
    this.#trace();
  }

  #trace() {
    const outline = (area) =>
      shape(area === this.draft ? "polyline" : "polygon", { class: area.kind, points: area.points.join(" ") });
    this.#outlines.replaceChildren(...[...this.areas, this.draft].filter(Boolean).map(outline));
    this.#label();
    this.dispatchEvent(new Event("change"));
  }

  #label() {
    for (const old of this.#marks.querySelectorAll(".tag")) old.remove();
    const tags = (area) =>
      area.kind === "line" ? lineTags(area, this.#frame) : tag(middle(area.points), "", area.name);
    this.#marks.prepend(...this.areas.flatMap(tags));
  }

  #handle(area, index) {
    const handle = element("button", {
      className: `handle ${area.kind}`,
      ariaLabel: `Point ${index + 1} of ${area.name}`,
    });
    const move = (point) => {
      place(handle, (area.points[index] = point));
      this.#trace();
    };
    place(handle, area.points[index]);
    if (area === this.draft) {
      // The first point closes the outline, and so does a double click, which lands on the last.
      const closes = index === 0 || index === area.points.length - 1;
      return Object.assign(handle, { tabIndex: -1, onclick: () => closes && this.finish() });
    }
    handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
    handle.onpointermove = (event) => handle.hasPointerCapture(event.pointerId) && move(this.#pointAt(event));
    handle.onkeydown = (event) => {
      if (event.key in ARROWS) move(nudged(area.points[index], event));
      if (event.key === "Delete" && area.points.length > MIN_POINTS) {
        area.points.splice(index, 1);
        this.render();
        this.#holder.focus();
      }
    };
    return handle;
  }

  #pointAt({ clientX, clientY }) {
    const { left, top, width, height } = this.#frame.getBoundingClientRect();
    return inside([(clientX - left) / width, (clientY - top) / height]);
  }

  #add(point) {
    this.draft.points.push(point);
    if (this.draft.kind === "line" && this.canFinish) this.finish();
    else this.render();
  }

  #key(event) {
    if (event.key in ARROWS) this.#cursorAt = nudged(this.#cursorAt, event);
    place(this.#cursor, this.#cursorAt);
    this.#cursor.hidden = false;
    const actions = {
      " ": () => this.#add(this.#cursorAt),
      Enter: () => this.finish(),
      Backspace: () => this.undo(),
      Escape: () => this.cancel(),
    };
    if (!(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  }
}
