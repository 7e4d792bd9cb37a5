// Polygons and lines on a camera's picture, drawn and moved by pointer or keyboard.

import { element, shape } from "./dom.js";
import { place, tags } from "./drawing_tags.js";
import { livePicture } from "./picture.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 0.01;
const LARGE_STEP = 0.1;
const MIN_POINTS = 3;
const ZOOMS = [1, 2, 4, 8];
const SAME_PIXELS = 7; // a click this near a corner is on it

const inside = (point) => point.map((value) => Math.round(Math.min(1, Math.max(0, value)) * 1e4) / 1e4);

function nudged([x, y], event, zoom) {
  const [across, down] = ARROWS[event.key].map((way) => (way * (event.shiftKey ? LARGE_STEP : STEP)) / zoom);
  event.preventDefault();
  return inside([x + across, y + down]);
}

/** An area is {kind, name, points}. It emits "change" whenever the areas or the draft do, and "finished". */
export class Drawing extends EventTarget {
  #sheet; // which has the `areas` and the `draft`
  #holder;
  #picture;
  #frame;
  #zoom = 0;
  #resized = new ResizeObserver(() => this.#label());
  #outlines = shape("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" });
  #marks = element("span", { className: "marks" });
  #cursor = element("span", { className: "cursor", hidden: true });
  #cursorAt = [0.5, 0.5];

  constructor(holder) {
    super();
    this.#holder = holder;
    holder.addEventListener("click", (event) => this.draft && this.#click(this.#pointAt(event)));
    holder.addEventListener("keydown", (event) => this.draft && this.#key(event));
  }

  get areas() {
    return this.#sheet.areas;
  }

  get draft() {
    return this.#sheet.draft;
  }

  get canFinish() {
    return this.draft?.points.length >= (this.draft?.kind === "line" ? 2 : MIN_POINTS);
  }

  /** Each camera gets a new picture, so that one which has none never shows another's. */
  show(sheet, camera) {
    this.#sheet = sheet;
    this.#picture?.stop();
    this.#picture = livePicture(() => camera, [this.#outlines, this.#marks, this.#cursor]);
    this.#holder.replaceChildren((this.#frame = this.#picture.frame));
    this.#resized.disconnect();
    this.#resized.observe(this.#frame);
    this.zoom(-this.#zoom);
  }

  canZoom(steps) {
    return this.#zoom + steps in ZOOMS;
  }

  /** It closes in on the last corner of the draft, or else on the middle of the view. */
  zoom(steps) {
    const view = this.#holder.getBoundingClientRect();
    const [clientX, clientY] = [view.left + view.width / 2, view.top + view.height / 2];
    const [x, y] = this.draft?.points.at(-1) ?? this.#pointAt({ clientX, clientY });
    if (this.#zoom === 0) this.#holder.style.height = `${view.height}px`;
    this.#zoom += steps;
    if (this.#zoom === 0) this.#holder.style.height = "";
    this.#holder.style.setProperty("--zoom", ZOOMS[this.#zoom]);
    this.#holder.classList.toggle("zoomed", this.#zoom > 0);
    const { left, top, width, height } = this.#frame.getBoundingClientRect();
    this.#holder.scrollBy(left + x * width - clientX, top + y * height - clientY);
    if (steps) this.#cursorAt = [x, y];
    this.render();
  }

  begin(kind, name) {
    this.#sheet.draft = { kind, name, points: [] };
    this.render();
    this.#holder.focus();
  }

  undo() {
    this.draft.points.pop();
    this.render();
  }

  cancel() {
    this.#sheet.draft = null;
    this.render();
  }

  finish() {
    if (!this.canFinish) return;
    this.areas.push(this.draft);
    this.cancel();
    this.dispatchEvent(new Event("finished"));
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
    this.#marks.prepend(...this.areas.flatMap((area) => tags(area, this.#frame)));
  }

  #handle(area, index) {
    // A draft's corners are no buttons: a phone would turn a tap beside one into a tap on it.
    const handle = element(area === this.draft ? "span" : "button", {
      className: `handle ${area.kind}`,
      ariaLabel: `Point ${index + 1} of ${area.name}`,
    });
    const move = (point) => {
      place(handle, (area.points[index] = point));
      this.#trace();
    };
    place(handle, area.points[index]);
    if (area === this.draft) return handle;
    handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
    handle.onpointermove = (event) => handle.hasPointerCapture(event.pointerId) && move(this.#pointAt(event));
    handle.onkeydown = (event) => {
      if (event.key in ARROWS) move(nudged(area.points[index], event, ZOOMS[this.#zoom]));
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

  /** The first corner closes the outline, and so does a double click, which lands on the last. */
  #click(point) {
    const { clientWidth: width, clientHeight: height } = this.#frame;
    const isOn = (corner) =>
      corner && Math.hypot((corner[0] - point[0]) * width, (corner[1] - point[1]) * height) <= SAME_PIXELS;
    if (isOn(this.draft.points[0]) || isOn(this.draft.points.at(-1))) this.finish();
    else this.#add(point);
  }

  #add(point) {
    this.draft.points.push(point);
    if (this.draft.kind === "line" && this.canFinish) this.finish();
    else this.render();
  }

  #key(event) {
    if (event.key in ARROWS) this.#cursorAt = nudged(this.#cursorAt, event, ZOOMS[this.#zoom]);
    place(this.#cursor, this.#cursorAt);
    this.#cursor.hidden = false;
    this.#cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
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
