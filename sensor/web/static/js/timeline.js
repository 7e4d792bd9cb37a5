// A row of bars for each camera. A bar narrows the filters to its time.

import { place } from "./address.js";
import { coalesced, get, pause } from "./api.js";
import { cameraLabel, titleOf } from "./camera_titles.js";
import { byId, element, note } from "./dom.js";
import { filters, narrowTo } from "./filters.js";
import { counted, duration, moment, tick } from "./format.js";
import { live } from "./live.js";
import { reviews } from "./review.js";
import { listed, showView, viewFor, views } from "./views.js";

const [BAR_PIXELS, FINGER_PIXELS] = [14, 36];
const BUSY_SHARE = 0.03; // of the time, in which a busy camera's events keep the sensor counting
const RENEWAL = 15_000; // milliseconds, with or without events
const LISTED_GAPS = 50;
const TICKS = [0, 0.5, 1];

const holder = byId("timeline");

const forFingers = matchMedia("(pointer: coarse), (max-width: 56rem)");

const gapText = ({ start_utc: start, end_utc: end, reason }) =>
  `${moment(start)}, for ${duration(end - start)}: ${reason}`;

function gapMark(gap, since, length) {
  const mark = element("span", { className: "gap", title: `Not watched from ${gapText(gap)}` });
  mark.style.left = `${(100 * (gap.start_utc - since)) / length}%`;
  mark.style.width = `${(100 * (gap.end_utc - gap.start_utc)) / length}%`;
  return mark;
}

/** In words too, since a finger and a keyboard cannot point at a mark. */
function listGaps(cameras) {
  const gaps = cameras.flatMap(({ name, gaps }) => gaps.map((gap) => ({ name, ...gap })));
  const latest = gaps.sort((a, b) => b.start_utc - a.start_utc).slice(0, LISTED_GAPS);
  const [summary, list] = byId("gaps").children;
  byId("gaps").hidden = !gaps.length;
  summary.textContent = `${counted(gaps.length, "gap")} in watching`;
  list.replaceChildren(...latest.map((gap) => element("li", {}, `${titleOf(gap.name)}, from ${gapText(gap)}`)));
}

function row({ name, proposals, named, alerts, gaps }, since, width, most) {
  const bars = proposals.map((count, index) => {
    if (!count && !alerts[index]) return element("span");
    const start = since + index * width;
    const alerted = alerts[index] ? `, ${counted(alerts[index], "alert")}` : "";
    const title = `${titleOf(name)}, from ${moment(start)}: ${counted(count, "event")}, ${named[index]} named${alerted}`;
    const onclick = () => {
      narrowTo(name, start, start + width, { show: viewFor(alerts[index], count) });
      showView(place().parameters);
    };
    const className = alerted && "alerted";
    const bar = element("button", { className, title, ariaLabel: title, tabIndex: -1, onclick }, element("i"));
    bar.style.setProperty("--height", `${25 + (60 * count) / most}%`);
    bar.style.setProperty("--named", `${(100 * named[index]) / (count || 1)}%`);
    return bar;
  });
  const marks = gaps.map((gap) => gapMark(gap, since, width * bars.length));
  const track = element(
    "div",
    { className: "track", role: "toolbar", ariaLabel: `Timeline of ${titleOf(name)}` },
    ...marks,
    ...bars,
  );
  const newest = bars.findLast((bar) => bar.title);
  if (newest) newest.tabIndex = 0;
  return [element("span", { className: "name", title: name }, cameraLabel(name)), track];
}

function render({ since, width, cameras }) {
  listGaps(cameras);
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
  const room = (holder.querySelector(".track") ?? holder).clientWidth || holder.parentNode.clientWidth;
  const bins = Math.min(120, Math.max(6, Math.floor(room / (forFingers.matches ? FINGER_PIXELS : BAR_PIXELS)) - 1));
  try {
    const timeline = await get("timeline", { ...listed(), bins });
    if (!outdated()) render(timeline);
  } catch (error) {
    if (!holder.children.length) holder.replaceChildren(note("No timeline", error.message, "failed"));
  }
}

const refresh = coalesced(load);
const refreshCalmly = coalesced(async () => {
  const began = performance.now();
  await refresh();
  await pause(Math.min((performance.now() - began) / BUSY_SHARE, RENEWAL)); // counting a full journal takes a while
}, 2000);

holder.addEventListener("keydown", (event) => {
  const bars = [...event.target.parentNode.querySelectorAll("button")];
  const at = bars.indexOf(event.target);
  const target = bars[{ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: bars.length - 1 }[event.key]];
  if (!target) return;
  event.preventDefault();
  for (const bar of bars) bar.tabIndex = bar === target ? 0 : -1;
  target.focus();
});
for (const source of [filters, views, forFingers]) source.addEventListener("change", refresh);
reviews.addEventListener("change", () => views.current?.of === "alerts" && refreshCalmly());
live.addEventListener("connected", refresh);
live.addEventListener("event", ({ detail }) => ["labeled", "status", "alert"].includes(detail.type) && refreshCalmly());
setInterval(() => live.connected && refresh(), RENEWAL);

export const showTimeline = refresh;
