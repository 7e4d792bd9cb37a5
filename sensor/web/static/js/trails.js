// The actors' boxes on a clip, from their stored paths.

import { get } from "./api.js";
import { liveBoxes } from "./boxes.js";

const WINDOW = 60; // seconds of stream time that are asked for at once; the answer reaches further
const FRESH = 2000; // milliseconds, after which the path of someone who is still there is asked for again
const MAX_ACTORS = 100;
const SLACK = 0.3; // seconds, about a step

function boxAt(path, time) {
  const index = path.findIndex(([at]) => at > time);
  if (index <= 0) return path.at(index).slice(1);
  const [before, after] = [path[index - 1], path[index]];
  const share = (time - before[0]) / (after[0] - before[0]);
  return before.map((side, i) => side + share * (after[i] - side)).slice(1);
}

export function trails() {
  const { layer, show } = liveBoxes();
  let known = { key: null, actors: [], at: 0 };

  function load(key, actor, start) {
    const asked = (known = { key, actors: known.actors, at: performance.now(), failed: false });
    get("paths", { actor, start }).then(
      ({ actors }) => (asked.actors = actors),
      () => (asked.failed = true),
    );
  }

  /** `cast(start, end)` gives the ids of those to draw in that stretch, and `doing(id, time)` their phrases. */
  function draw(time, { cast, doing }) {
    const start = Math.floor(time / WINDOW) * WINDOW;
    const ids = cast(start, start + WINDOW).slice(0, MAX_ACTORS);
    const key = `${start} ${ids}`;
    const mayChange = known.failed || known.actors.some(({ end }) => end === null);
    if (ids.length && (key !== known.key || (mayChange && performance.now() - known.at > FRESH))) load(key, ids, start);
    const isThere = ({ actor, path, end }) =>
      ids.includes(actor) && path.length && time >= path[0][0] - SLACK && time <= (end ?? Infinity) + SLACK;
    const placed = (each) => ({
      ...each,
      box: boxAt(each.path, time),
      actions: doing(each.actor, time),
      hidden: false,
    });
    show(known.actors.filter(isThere).map(placed));
  }

  return { layer, draw, clear: () => show([]) };
}
