// One camera's zones, masks and lines as they are being edited, and the way to and from the sensor.

import { cameraPath, get, request } from "./api.js";
import { same } from "./merging.js";

export const KINDS = ["zone", "mask", "line"];

/** Numbers go on from the highest. */
export function nextName(kind, areas) {
  const numbers = areas.map(({ name }) => Number(name.match(`^${kind} (\\d{1,6})$`)?.[1] ?? 0));
  return `${kind} ${Math.max(0, ...numbers) + 1}`;
}

/**
 * Those that are `shown` already keep their places in the list. The sensor stores no name for a mask, so a mask
 * also keeps the number that it is shown with.
 */
function asAreas(answer, shown) {
  const { zones, masks, lines } = structuredClone(answer);
  const others = [
    ...Object.entries(zones).map(([name, points]) => ({ kind: "zone", name, points })),
    ...masks.map((points) => ({ kind: "mask", points })),
    ...Object.entries(lines).map(([name, points]) => ({ kind: "line", name, points })),
  ];
  const areas = shown.flatMap(({ kind, name, points }) => {
    const isIt = (area) => area.kind === kind && (kind === "mask" ? same(area.points, points) : area.name === name);
    return others.some(isIt) ? [{ kind, name, points: others.splice(others.findIndex(isIt), 1)[0].points }] : [];
  });
  for (const { kind, name, points } of others) areas.push({ kind, name: name ?? nextName(kind, areas), points });
  return areas;
}

function asSettings(areas) {
  const [zones, masks, lines] = KINDS.map((kind) => areas.filter((area) => area.kind === kind));
  const named = (some) => Object.fromEntries(some.map(({ name, points }) => [name, points]));
  return structuredClone({ zones: named(zones), masks: masks.map((mask) => mask.points), lines: named(lines) });
}

export class Sheet {
  areas = [];
  draft = null; // the area being drawn
  stored = null; // the sensor's last answer
  #began = []; // the areas before the changes that are not saved
  #seen = null; // what the sensor is told that they replace
  #theirs = null; // what the sensor had when it refused a save
  #turn = 0; // counts saves, so that a slow answer to an earlier question is not taken for news

  constructor(camera) {
    this.path = cameraPath(camera, "zones");
  }

  get isUnsaved() {
    return !same(this.areas, this.#began);
  }

  get hasWork() {
    return this.isUnsaved || this.draft !== null;
  }

  /** The zones and lines that the next save would take from someone else, each as [setting, name]. */
  get clashes() {
    if (!this.#theirs) return [];
    const versions = [this.#seen, asSettings(this.areas), this.#theirs];
    const allDiffer = ([key, name]) => new Set(versions.map((each) => JSON.stringify(each[key][name]))).size === 3;
    const names = (key) => [...new Set(versions.flatMap((each) => Object.keys(each[key])))].map((name) => [key, name]);
    return ["zones", "lines"].flatMap(names).filter(allDiffer);
  }

  /** Their versions of those, to be drawn beside these. */
  get rivals() {
    return this.clashes
      .map(([key, name]) => ({ kind: key.slice(0, -1), name: `their ${name}`, points: this.#theirs[key][name] }))
      .filter(({ points }) => points);
  }

  /** Takes up what others have saved, unless there is work here. Says whether anything changed. */
  async refresh() {
    const turn = this.#turn;
    const answer = await get(this.path);
    if (turn !== this.#turn || this.hasWork) return false;
    if (same(answer, this.stored) && same(asAreas(answer, this.areas), this.areas)) return false;
    this.#adopt(answer);
    return true;
  }

  discard() {
    this.#adopt(this.stored, this.#began);
  }

  /** Says whether someone else's changes were joined with these. */
  async save() {
    const sent = structuredClone(this.areas);
    const replaces = structuredClone(this.#seen);
    for (const [key, name] of this.clashes) replaces[key][name] = this.#theirs[key][name];
    try {
      const answer = await this.#send("PUT", { ...asSettings(sent), replaces });
      return !same(asAreas(answer, sent), sent);
    } catch (error) {
      this.#theirs = error.answer?.current ?? this.#theirs;
      const masks = sent.filter(({ kind }) => kind === "mask"); // which the sensor numbers by their order
      error.message = error.message.replace(/(?<=: )mask (\d+)(?=: )/, (all, at) => masks[at - 1]?.name ?? all);
      throw error;
    }
  }

  reset() {
    return this.#send("DELETE", { replaces: this.#seen });
  }

  async #send(method, body) {
    const sent = structuredClone(this.areas);
    this.#turn += 1;
    const answer = await request(method, this.path, {}, body).finally(() => (this.#turn += 1));
    if (same(this.areas, sent) && !this.draft) this.#adopt(answer);
    else this.#begin(answer, sent); // what was done meanwhile stays, as a change to what was sent
    return answer;
  }

  #adopt(answer, shown = this.areas) {
    this.areas = asAreas(answer, shown);
    this.draft = null;
    this.#begin(answer, structuredClone(this.areas));
  }

  #begin(answer, areas) {
    this.stored = answer;
    this.#theirs = null;
    this.#began = areas;
    this.#seen = asSettings(areas);
  }
}
