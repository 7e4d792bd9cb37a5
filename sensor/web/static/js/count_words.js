// Counts in words. Their dates and hours come as text in the sensor's time zone, and are never converted.

import { counted, duration } from "./format.js";

export const KIND_NAMES = {
  person: "people",
  vehicle: "vehicles",
  animal: "animals",
  bag: "bags",
  other: "other things",
};
const WHOLE_SHARE = 0.99; // of a period; a restart does not make it a partial one
const UNSTORED_SECONDS = 10; // of the present period, which are not stored yet
const DAY = 86_400_000;

export const daysLater = (day, days) => new Date(Date.parse(day) + days * DAY).toISOString().slice(0, 10);

export function dayText(day, parts = { weekday: "short", day: "numeric", month: "short", year: "numeric" }) {
  return new Date(day).toLocaleDateString([], { ...parts, timeZone: "UTC" });
}

export const placeName = ({ zone, line }) => (zone ? `Zone ${zone}` : line ? `Line ${line}` : "Whole picture");

export const isPartial = (row) => row.watched_seconds + UNSTORED_SECONDS < WHOLE_SHARE * row.period_seconds;

export const watchedText = (row) => (isPartial(row) ? `watched for ${duration(row.watched_seconds)}` : "");

export function figuresText(row) {
  if (!row.watched_seconds) return "Not watched";
  if (row.line) return `${row.left.toLocaleString()} to the left, ${row.right.toLocaleString()} to the right`;
  if (!row.visits) return "No visits";
  const visits = `${counted(row.visits, "visit")} of ${duration(row.mean_dwell_seconds)}`;
  return row.visits === 1 ? visits : `${visits} on average, at most ${row.peak_occupancy} at once`;
}
