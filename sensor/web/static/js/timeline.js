// A row of bars for each camera. A bar narrows the filters to its time.

import { coalesced, get } from "./api.js";
import { byId, element, note } from "./dom.js";
import { filters, narrowTo, selection } from "./filters.js";
import { counted, moment, tick } from "./format.js";
import { live } from "./live.js";

const BAR_PIXELS = 14;
const TICKS = [0, 0.5, 1];

const holder = byId("timeline");

function row({ name, proposals, named }, since, width, most) {
  const bars = proposals.map((count, index) => {
    if (!count) return element("span");
    const start = since + index * width;
    const title = `${name}, from ${moment(start)}: ${counted(count, "event")}, ${named[index]} named`;
    const onclick = () => narrowTo(name, start, start + width);
    const bar = element("button", { title, ariaLabel: title, tabIndex: -1, onclick }, element("i"));
    bar.style.setProperty("--height", `${25 + (75 * count) / most}%`);
    bar.style.setProperty("--named", `${(100 * named[index]) / count}%`);
    return bar;
  });
  const track = element("div", { className: "track", role: "toolbar", ariaLabel: `Timeline of ${name}` }, ...bars);
  const newest = bars.findLast((bar) => bar.title);
  if (newest) newest.tabIndex = 0;
  return [element("span", { className: "name", title: name }, name), track];
}

function render({ since, width, cameras }) {
  if (!cameras.length) return holder.replaceChildren();
  const most = Math.max(1, ...cameras.map((camera) => Math.max(...camera.proposals)));
  const length = width * cameras[0].proposals.length;
  const ticks = TICKS.map((share) => element("span", {}, tick(since + share * length, length)));
  const focused = holder.contains(document.activeElement) ? document.activeElement : null;
  holder.replaceChildren(
    ...cameras.flatMap((camera) => row(camera, since, width, most)),
    element("div", { className: "ticks" }, ...ticks),
  );
  if (focused) {
    const tracks = [...holder.querySelectorAll(".track")];
    const track = tracks.find((each) => each.ariaLabel === focused.parentNode.ariaLabel);
    const bars = [...(track?.querySelectorAll("button") ?? [])];
    (bars.find((bar) => bar.title === focused.title) ?? bars.at(-1))?.focus({ preventScroll: true });
  }
}

async function load(outdated = () => false) {
  if (byId("watch").hidden) return;
  const bins = Math.min(120, Math.max(12, Math.round(holder.clientWidth / BAR_PIXELS)));
  try {
    const timeline = await get("timeline", { ...selection(), bins });
    if (!outdated()) render(timeline);
  } catch (error) {
    if (!holder.children.length) holder.replaceChildren(note("No timeline", error.message, "failed"));
  }
}

const refresh = coalesced(load);
const refreshCalmly = coalesced(refresh, 2000);

holder.addEventListener("keydown", (event) => {
  const bars = [...event.target.parentNode.querySelectorAll("button")];
  const at = bars.indexOf(event.target);
  const target = bars[{ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: bars.length - 1 }[event.key]];
  if (!target) return;
  event.preventDefault();
  for (const bar of bars) bar.tabIndex = bar === target ? 0 : -1;
  target.focus();
});
filters.addEventListener("change", refresh);
live.addEventListener("connected", refresh);
live.addEventListener("event", ({ detail }) => ["labeled", "status"].includes(detail.type) && refreshCalmly());
setInterval(() => live.connected && refresh(), 15_000);

export const showTimeline = refresh;
