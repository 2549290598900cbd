// Figures as people read them, in the command's own manner.

/** @import { Energy, Figure, Figures, Report } from "./data.js" */

export const MISSING = "n/a";
const PREFIXES = ["n", "µ", "m", "", "k", "M", "G", "T", "P", "E"];
const UNPREFIXED = PREFIXES.indexOf("");
/** Beyond this share of its value, an interval is too lopsided for a ±. */
const WIDEST_PERCENT = 25;
const grouped = new Intl.NumberFormat("en");

/** Three significant digits, or all those before the point. @param {number} value */
export const digits = (value) =>
  value === 0 || Math.abs(value) >= 99.95 ? value.toFixed(0) : value.toPrecision(3);

/** @param {number} value */
export const whole = (value) => grouped.format(value);

/** @param {number} count @param {string} noun */
export const several = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** An integer keeps every digit. @param {string} text */
export const exact = (text) =>
  /^-?\d+$/.test(text) ? grouped.format(BigInt(text)) : digits(Number(text));

/** With an SI prefix: `1.25 mJ`. @param {Figure} value @param {string} unit */
export function scaled(value, unit) {
  if (value == null) return MISSING;
  const wanted = value === 0 ? 0 : Math.floor(Math.log10(Math.abs(value) / 0.9995) / 3);
  const step = Math.max(-UNPREFIXED, Math.min(wanted, PREFIXES.length - 1 - UNPREFIXED));
  return `${digits(value / 1000 ** step)} ${PREFIXES[step + UNPREFIXED]}${unit}`;
}

/** @param {Figure} value */
export const joules = (value) => scaled(value, "J");

/** @param {Figure} value */
export const seconds = (value) =>
  value != null && value >= 1 ? `${digits(value)} s` : scaled(value, "s");

/** @param {number} share */
export const percent = (share) => `${(share * 100).toFixed(share < 0.0995 ? 1 : 0)}%`;

/** @typedef {{value: Figure, low?: Figure, high?: Figure}} Bounded */

/** @param {Bounded | undefined} energy */
export const ends = (energy) =>
  energy?.low == null || energy.high == null
    ? ""
    : `${joules(energy.low)} to ${joules(energy.high)}`;

/** The interval's longer side as a share of the value. @param {Bounded | undefined} energy */
export const reach = (energy) =>
  !energy?.value || energy.low == null || energy.high == null
    ? undefined
    : Math.max(energy.high - energy.value, energy.value - energy.low) / energy.value;

/** A percentage while that is telling, and both ends when it is not. @param {Bounded | undefined} energy */
export function interval(energy) {
  const share = reach(energy);
  return share !== undefined && share * 100 <= WIDEST_PERCENT ? `±${percent(share)}` : ends(energy);
}

/** The value, the interval and the method. @param {Energy | undefined} energy */
export function qualified(energy) {
  if (!energy) return "";
  const doubts = [interval(energy), energy.method].filter(Boolean).join(", ");
  return joules(energy.value) + (doubts && ` (${doubts})`);
}

/** With no meter at all, a node has one entry that names none. @param {Figures} figures @param {string | undefined} meter */
export const energyOn = (figures, meter) =>
  figures.energy.find((energy) => energy.meter === meter) ??
  figures.energy.find((energy) => meter === undefined || energy.meter === null);

/** The ids of the meters that gave energy. @param {Report} report */
export const workingMeters = (report) =>
  report.meters.filter((meter) => meter.total_j !== undefined).map((meter) => meter.id);
