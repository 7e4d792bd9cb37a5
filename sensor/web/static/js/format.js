// Times and numbers, in the viewer's own zone and language.

const TIME = { hour: "numeric", minute: "2-digit" };
const DAY = { day: "numeric", month: "short" };
const clock = new Intl.DateTimeFormat([], { ...TIME, second: "2-digit" });
const dated = new Intl.DateTimeFormat([], { ...DAY, ...TIME, second: "2-digit" });
const datedRoughly = new Intl.DateTimeFormat([], { ...DAY, ...TIME });
const withYear = new Intl.DateTimeFormat([], { year: "numeric", ...DAY, ...TIME });

export function moment(seconds) {
  const date = new Date(seconds * 1000);
  if (date.getFullYear() !== new Date().getFullYear()) return fullMoment(seconds);
  return (date.toDateString() === new Date().toDateString() ? clock : dated).format(date);
}

export const fullMoment = (seconds) =>
  new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

/** Of a scale that is `span` seconds long. */
export function tick(seconds, span) {
  const date = new Date(seconds * 1000);
  if (date.getFullYear() !== new Date().getFullYear()) return withYear.format(date);
  return (span > 6 * 3600 || date.toDateString() !== new Date().toDateString() ? datedRoughly : clock).format(date);
}

export function duration(seconds) {
  const whole = Math.max(1, Math.round(seconds));
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

/** How far into its recording, for what has no time of day. */
export function position(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const padded = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(rest)}`;
}

/** Of anything with `start_utc` and `end_utc`. */
export function span({ start_utc: start, end_utc: end, undated, start: into }) {
  const when = undated ? `at ${position(into)}` : moment(start);
  return end === null ? when : `${when} · ${duration(end - start)}`;
}

export const percent = (score) =>
  score > 0 && score < 0.001 ? "<0.1%" : `${Number((score * 100).toFixed(score < 0.01 ? 1 : 0))}%`;

/** The detector's word says more than a vehicle's or an animal's kind. */
export const who = (actor) => (actor.kind === "person" ? actor.kind : (actor.class ?? actor.kind));

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** As a datetime-local input wants it. */
export function localInput(seconds) {
  const offset = new Date(seconds * 1000).getTimezoneOffset() * 60;
  return new Date((seconds - offset) * 1000).toISOString().slice(0, 19);
}
