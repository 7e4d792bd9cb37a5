// Polygons and lines on a camera's picture, drawn and moved by pointer or keyboard.

import { element, shape } from "./dom.js";
import { ARROWS, handles, inside, keyStep, MIN_POINTS, shifted } from "./drawing_handles.js";
import { middle, place, tags } from "./drawing_tags.js";
import { livePicture } from "./picture.js";

const ZOOMS = [1, 2, 4, 8];
const SAME_PIXELS = 7; // a click this near a corner is on it

/** An area is {kind, name, points}. It emits "change" whenever the areas or the draft do, "chosen" and "finished". */
export class Drawing extends EventTarget {
  frame;
  #sheet; // which has the `areas`, the `draft`, and the `rivals` that someone else has saved
  #chosen = null;
  #handles = new Map(); // by area
  #holder;
  #picture;
  #zoom = 0;
  #resized = new ResizeObserver(() => this.#lay());
  #outlines = shape("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" });
  #marks = element("span", { className: "marks" });
  #cursor = element("span", { className: "cursor", hidden: true });
  #cursorAt = [0.5, 0.5];

  constructor(holder) {
    super();
    this.#holder = holder;
    holder.addEventListener("click", (event) => {
      if (this.draft) this.#click(this.#pointAt(event));
      else if (!event.target.matches("button")) this.choose(null);
    });
    holder.addEventListener("keydown", (event) => this.draft && this.#key(event));
  }

  get areas() {
    return this.#sheet.areas;
  }

  get draft() {
    return this.#sheet.draft;
  }

  get scale() {
    return ZOOMS[this.#zoom];
  }

  /** The `area` that was touched last, with the index of its `corner` if one was; or null. */
  get chosen() {
    return !this.draft && this.areas.includes(this.#chosen?.area) ? this.#chosen : null;
  }

  get canRemoveCorner() {
    return this.chosen?.corner !== undefined && this.chosen.area.points.length > MIN_POINTS;
  }

  get canFinish() {
    return this.draft?.points.length >= (this.draft?.kind === "line" ? 2 : MIN_POINTS);
  }

  /** Each camera gets a new picture, so that one which has none never shows another's. */
  show(sheet, camera) {
    this.#sheet = sheet;
    this.#picture?.stop();
    this.#picture = livePicture(() => camera, [this.#outlines, this.#marks, this.#cursor]);
    this.#holder.replaceChildren((this.frame = this.#picture.frame));
    this.#resized.disconnect();
    this.#resized.observe(this.frame);
    this.zoom(-this.#zoom);
  }

  canZoom(steps) {
    return this.#zoom + steps in ZOOMS;
  }

  /** It closes in on the last corner of the draft, on what is chosen, or else on the middle of the view. */
  zoom(steps) {
    const view = this.#holder.getBoundingClientRect();
    const [clientX, clientY] = [view.left + view.width / 2, view.top + view.height / 2];
    const [x, y] = this.draft?.points.at(-1) ?? this.#chosenPoint() ?? this.#pointAt({ clientX, clientY });
    if (this.#zoom === 0) this.#holder.style.height = `${view.height}px`;
    this.#zoom += steps;
    if (this.#zoom === 0) this.#holder.style.height = "";
    this.#holder.style.setProperty("--zoom", this.scale);
    this.#holder.classList.toggle("zoomed", this.#zoom > 0);
    const { left, top, width, height } = this.frame.getBoundingClientRect();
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
    this.#chosen = { area: this.draft };
    this.cancel();
    this.dispatchEvent(new Event("finished"));
  }

  choose(area, corner) {
    this.#chosen = { area, corner };
    this.#lay();
    this.dispatchEvent(new Event("chosen"));
  }

  removeCorner() {
    if (!this.canRemoveCorner) return;
    const { area, corner } = this.chosen;
    area.points.splice(corner, 1);
    this.#chosen = { area };
    this.render();
    this.#handles.get(area).focus();
  }

  render() {
    const { areas, draft } = this;
    const hadFocus = this.#marks.contains(document.activeElement);
    this.#holder.classList.toggle("drafting", Boolean(draft));
    if (!draft) this.#cursor.hidden = true;
    this.#handles = new Map((draft ? [] : areas).map((area) => [area, handles(area, this)]));
    // A draft's corners are no buttons: a phone would turn a tap beside one into a tap on it.
    const dots = draft?.points.map((point) => place(element("span", { className: `handle ${draft.kind}` }), point));
    this.#marks.replaceChildren(...(dots ?? [...this.#handles.values()].flatMap(({ nodes }) => nodes)));
    this.trace();
    if (hadFocus && this.chosen) this.#handles.get(this.chosen.area).focus(this.chosen.corner);
  }

  /** Shows points that have moved. Unlike `render`, it keeps the handles, one of which may hold the pointer. */
  trace() {
    this.#lay();
    this.dispatchEvent(new Event("change"));
  }

  #lay() {
    const { rivals } = this.#sheet;
    const look = (area) => (area === this.chosen?.area ? "chosen" : rivals.includes(area) ? "rival" : "");
    const outline = (area) =>
      shape(area === this.draft ? "polyline" : "polygon", {
        class: `${area.kind} ${look(area)}`,
        points: area.points.join(" "),
      });
    this.#outlines.replaceChildren(...[...rivals, ...this.areas, this.draft].filter(Boolean).map(outline));
    for (const old of this.#marks.querySelectorAll(".tag")) old.remove();
    this.#marks.prepend(...[...rivals, ...this.areas].flatMap((area) => tags(area, this.frame)));
    for (const { update } of this.#handles.values()) update();
  }

  #chosenPoint() {
    return this.chosen && (this.chosen.area.points[this.chosen.corner] ?? middle(this.chosen.area.points));
  }

  #pointAt({ clientX, clientY }) {
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    return inside([(clientX - left) / width, (clientY - top) / height]);
  }

  /** The first corner closes the outline, and so does a double click, which lands on the last. */
  #click(point) {
    const { clientWidth: width, clientHeight: height } = this.frame;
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
    if (event.key in ARROWS) [this.#cursorAt] = shifted([this.#cursorAt], keyStep(event, this.scale));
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
