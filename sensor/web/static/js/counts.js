// The Counts page: a camera's totals, and the charts and heat maps of one line or zone. Days are the sensor's own.

import { changed, place, remember } from "./address.js";
import { coalesced, get, url } from "./api.js";
import { barChart, weekChart } from "./count_charts.js";
import { pictureMap } from "./count_map.js";
import { dayText, daysLater, figuresText, KIND_NAMES, placeName, watchedText } from "./count_words.js";
import { byId, changing, element, keyedList, note, setOptions, setText } from "./dom.js";
import { duration } from "./format.js";
import { live } from "./live.js";

const RENEWAL = 10_000; // milliseconds, for one day; a longer time is renewed less often
const LENGTHS = [1, 7, 30, 365]; // days
const WEEKS = 4; // in the heat map by weekday, when a single day is shown

const form = byId("count-form");
const { camera: cameraField, days: daysField, day: dayField } = form.elements;
const showMap = pictureMap(byId("count-map"));
let renewAt = 0;
let drawn = null; // what the charts are of

const isDay = (text) => /^[2-4]\d{3}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));
const choiceOf = ({ zone, line, kind }) => ({ zone, line, kind });
const keyOf = (row) => JSON.stringify(choiceOf(row));

const listTotals = keyedList(byId("count-totals"), keyOf, (first) => {
  const [title, figures, watched] = [element("strong"), element("span"), element("span", { className: "hint" })];
  const button = element("button", { onclick: () => choose(choiceOf(first)) }, title, figures, watched);
  function update(total, chosen) {
    setText(title, `${placeName(total)}: ${KIND_NAMES[total.kind]}`);
    setText(figures, figuresText(total));
    setText(watched, total.watched_seconds ? watchedText(total) : "");
    button.ariaPressed = String(total === chosen);
  }
  return { node: element("li", {}, button), update };
});

const charts = changing(byId("count-charts"), (rows) => {
  const open = (row) => (row.start_local.includes(" ") ? null : changed({ day: row.start_local, days: null }));
  const chart = (title, series, text) => barChart(title, rows, series, text, open);
  charts.node.replaceChildren(
    ...(rows[0].line
      ? [chart("Crossings", { left: "To the left", right: "To the right" })]
      : [
          chart("Visits", { visits: "Visits" }),
          chart("Occupancy", { mean_occupancy: "On average", peak_occupancy: "At most" }),
          chart("Dwell time", { mean_dwell_seconds: "Mean length of a visit" }, duration),
        ]),
  );
});

const week = changing(byId("count-week"), (...content) => week.node.replaceChildren(weekChart(...content)));

/** What the address asks for. A camera that has only recordings opens at the last of them. */
function wanted({ today, cameras }) {
  const asked = Object.fromEntries(place().parameters);
  const camera = cameras.find(({ name }) => name === asked.camera) ?? cameras[0];
  const days = LENGTHS.includes(Number(asked.days)) ? Number(asked.days) : 1;
  const day = isDay(asked.day) ? asked.day : (camera.last_day ?? today);
  return { asked, camera, days, day, since: daysLater(day, 1 - days), until: daysLater(day, 1) };
}

function showForm({ today, timezone, cameras }, { camera, days, day, since }) {
  setOptions(
    cameraField,
    cameras.map(({ name, title }) => [name, title]),
  );
  [cameraField.value, daysField.value] = [camera.name, days];
  if (document.activeElement !== dayField) dayField.value = day;
  setText(dayField.previousElementSibling, days === 1 ? "Day" : "Last day");
  byId("count-earlier").onclick = () => choose({ day: daysLater(day, -days) });
  byId("count-later").onclick = () => choose({ day: daysLater(day, days) });
  byId("count-later").disabled = day >= today && day >= (camera.last_day ?? today);
  setText(byId("counts-title"), days === 1 ? dayText(day) : `${dayText(since)} to ${dayText(day)}`);
  setText(byId("count-timezone"), `Times are in ${timezone}.`);
}

function showNote(...content) {
  byId("count-note").replaceChildren(...content);
  for (const id of ["count-totals", "count-details"]) byId(id).hidden = content.length > 0;
}

async function load(outdated) {
  renewAt = performance.now() + RENEWAL;
  const listing = await get("counts/cameras");
  form.hidden = byId("count-files").hidden = !listing.cameras.length;
  if (form.hidden) return showNote(note("No camera yet", "Counting begins as soon as a camera is watched."));
  const view = wanted(listing);
  const { asked, camera, days, since, until } = view;
  const period = { camera: camera.name, since, until };
  showForm(listing, view);
  for (const by of ["hour", "day"]) byId(`count-csv-${by}`).href = url("counts.csv", { ...period, by });
  renewAt = performance.now() + RENEWAL * days;

  const { rows, totals } = await get("counts", { ...period, by: days === 1 ? "hour" : "day" });
  if (outdated()) return;
  if (!totals.some((total) => total.watched_seconds))
    return showNote(note("Not watched", "This camera was not watched at that time, so there are no counts."));
  const key = keyOf({ zone: null, line: null, ...asked });
  const chosen = totals.find((total) => keyOf(total) === key) ?? totals.find(({ line }) => line) ?? totals[0];
  const only = { ...period, ...choiceOf(chosen), picture: !chosen.zone && !chosen.line };
  const [hours, map] = await Promise.all([
    get("counts", { ...only, since: days === 1 ? daysLater(until, -7 * WEEKS) : since }),
    get("counts/map", { ...period, kind: chosen.kind }),
  ]);
  if (outdated()) return;
  showNote();
  listTotals(totals, chosen);
  setText(byId("count-subject"), `${placeName(chosen)}: ${KIND_NAMES[chosen.kind]}`);
  setText(byId("count-map-title"), `Where ${KIND_NAMES[chosen.kind]} were`);
  byId("count-advice").hidden = totals.some(({ zone, line }) => zone || line);
  showMap(camera, chosen, map.seconds);
  const isBeingRead = [charts, week].some(({ node }) => node.matches(":focus-within"));
  if (isBeingRead && drawn === JSON.stringify(only)) return; // a renewal would take the focus away
  drawn = JSON.stringify(only);
  charts.update(rows.filter((row) => keyOf(row) === keyOf(chosen)));
  week.update(hours.rows, days === 1 ? `By weekday and hour, over ${WEEKS} weeks` : "By weekday and hour");
}

export const showCounts = coalesced(async (outdated) => {
  if (byId("counts").hidden) return;
  await load(outdated).catch((error) => showNote(note("No counts", error.message, "failed")));
});

function choose(values) {
  remember(values);
  showCounts();
}

cameraField.onchange = () => choose({ camera: cameraField.value, zone: null, line: null, kind: null });
daysField.onchange = () => choose({ days: daysField.value });
dayField.onchange = () => isDay(dayField.value) && choose({ day: dayField.value });
form.onsubmit = (event) => event.preventDefault();
live.addEventListener("connected", showCounts);
live.addEventListener("state", () => !document.hidden && performance.now() > renewAt && showCounts());
