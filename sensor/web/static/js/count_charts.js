// Bars over time, and a heat map of hours by weekdays. Each says in words what is pointed at, touched or stepped to.

import { dayText, daysLater, isPartial, watchedText } from "./count_words.js";
import { element } from "./dom.js";

const HOURS = 24;
const MONDAY = "2024-01-01";
const MAX_TICKS = 4;

const number = (value) => value.toLocaleString([], { maximumFractionDigits: value < 10 ? 2 : 0 });
const swatch = (className, text) => element("span", {}, element("i", { className }), ` ${text}`);

/** `cells` lie in rows of `columns`. `describe` gives the content of the line below for a cell's index. */
function figure(title, legend, plot, cells, columns, describe, ...around) {
  const reading = element("p", { className: "reading hint", role: "status" }, "Point at it or touch it for figures.");
  let chosen = -1;
  function choose(index) {
    if (!cells[index] || index === chosen) return;
    cells[chosen]?.classList.remove("chosen");
    cells[(chosen = index)].classList.add("chosen");
    reading.replaceChildren(...describe(index));
  }
  Object.assign(plot, { tabIndex: 0, role: "group", ariaLabel: `${title}; the arrow keys read its figures` });
  plot.onpointermove = plot.onpointerdown = ({ clientX, clientY }) =>
    choose(cells.indexOf(document.elementFromPoint(clientX, clientY)));
  plot.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!step) return;
    event.preventDefault();
    choose(chosen < 0 ? 0 : chosen + step);
  };
  const key = element("span", { className: "legend" }, ...legend);
  const caption = element("figcaption", {}, element("h3", {}, title), key);
  return element("figure", { className: "chart" }, caption, ...around, reading);
}

function periodText({ start_local: start }, parts) {
  return start.includes(" ") ? start.slice(11) : dayText(start, parts);
}

/** `series` has a name for each of the rows' fields that is drawn. `open` gives the address of a day's hours. */
export function barChart(title, rows, series, text = number, open = () => null) {
  const fields = Object.keys(series);
  const most = Math.max(...rows.flatMap((row) => fields.map((field) => row[field] ?? 0)));
  const isPast = (row) => row.period_seconds || row.watched_seconds;
  const cells = rows.map((row) => {
    const bars = fields.map((field, index) => {
      const bar = element("i", { className: `series-${index}` });
      bar.style.height = row[field] ? `max(2px, ${(100 * row[field]) / most}%)` : 0;
      return bar;
    });
    const state = !isPast(row) ? "" : !row.watched_seconds ? "unwatched" : isPartial(row) ? "partial" : "";
    return element("span", { className: state }, ...bars);
  });
  function describe(index) {
    const row = rows[index];
    const value = (field) => (row[field] === null ? "–" : text(row[field]));
    const values = fields.map((field) => `${series[field].toLowerCase()} ${value(field)}`);
    const words = row.watched_seconds ? [...values, watchedText(row)] : [isPast(row) ? "not watched" : "still to come"];
    const href = row.watched_seconds && open(row);
    const link = href ? [" · ", element("a", { href }, "Show its hours")] : [];
    return [`${periodText(row)}: ${words.filter(Boolean).join(", ")}`, ...link];
  }
  const every = Math.ceil(rows.length / MAX_TICKS);
  const ticks = rows.flatMap((row, index) => {
    if (index % every) return [];
    const tick = element("span", {}, periodText(row, { day: "numeric", month: "short" }));
    tick.style.left = `${(100 * index) / rows.length}%`;
    return tick;
  });
  const legend = fields.length > 1 ? fields.map((field, index) => swatch(`series-${index}`, series[field])) : [];
  for (const [state, words] of Object.entries({ partial: "Partly watched", unwatched: "Not watched" }))
    if (cells.some((cell) => cell.className === state)) legend.push(swatch(state, words));
  const plot = element("div", { className: rows.length > 40 ? "bars dense" : "bars" }, ...cells);
  const scale = element("div", { className: "scale hint" }, most ? text(most) : "0");
  const axis = element("div", { className: "axis hint", ariaHidden: "true" }, ...ticks);
  return figure(title, legend, plot, cells, rows.length, describe, scale, plot, axis);
}

/** Takes rows by hour. A cell is a mean over the time that was watched, so that an outage does not lower it. */
export function weekChart(rows, title) {
  const slots = Array.from({ length: 7 * HOURS }, () => ({ count: 0, watched: 0 }));
  for (const row of rows) {
    const weekday = (new Date(row.start_local.slice(0, 10)).getUTCDay() + 6) % 7;
    const slot = slots[weekday * HOURS + Number(row.start_local.slice(11, 13))];
    slot.count += row.visits + row.left + row.right;
    slot.watched += row.watched_seconds / 3600;
  }
  const mean = ({ count, watched }) => count / Math.max(watched, 1); // a few minutes do not stand for an hour
  const most = Math.max(...slots.map(mean));
  const cells = slots.map((slot) => {
    const cell = element("span", { className: slot.watched ? "" : "unwatched" });
    cell.style.setProperty("--share", `${slot.count && 8 + (92 * mean(slot)) / most}%`);
    return cell;
  });
  const what = rows[0].line ? "crossings" : "visits";
  const weekday = (index, length) => dayText(daysLater(MONDAY, index), { weekday: length });
  const hour = (index) => `${String(index).padStart(2, "0")}:00`;
  function describe(index) {
    const slot = slots[index];
    const figures = slot.watched ? `${number(mean(slot))} ${what} on average` : "not watched";
    return [`${weekday(Math.floor(index / HOURS), "long")}, ${hour(index % HOURS)}: ${figures}`];
  }
  const labels = (className, texts) =>
    element("div", { className: `${className} hint` }, ...texts.map((text) => element("span", {}, text)));
  const plot = element("div", { className: "slots" }, ...cells);
  const weekdays = Array.from({ length: 7 }, (_, index) => weekday(index, "short"));
  const hours = labels("hours", [0, 6, 12, 18].map(hour));
  const grid = element("div", { className: "week" }, labels("days", weekdays), plot, hours);
  const legend = most ? [swatch("ramp", `0 to ${number(most)} ${what} an hour`)] : [];
  if (slots.some((slot) => !slot.watched)) legend.push(swatch("unwatched", "Not watched"));
  return figure(title, legend, plot, cells, HOURS, describe, grid);
}
