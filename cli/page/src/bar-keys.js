// Where the arrow keys lead among rows of bars.

/** @import { Bar, Scene } from "#bar-paint" */
/** @typedef {{row: number, bar: Bar}} Place */

/** The first bar in view. @param {Scene} scene @returns {Place | undefined} */
export function firstPlace({ rows, from, to }) {
  for (const [row, { bars }] of rows.entries()) {
    const bar = bars.find((bar) => bar.to >= from && bar.from <= to);
    if (bar) return { row, bar };
  }
}

/** @param {Scene} scene @param {Place} place @param {number} step @returns {Place} */
export function beside({ rows }, { row, bar }, step) {
  const { bars } = rows[row];
  return { row, bar: bars[bars.indexOf(bar) + step] ?? bar };
}

/**
 * The bar of the next row that overlaps this one most, or else is nearest.
 * @param {Scene} scene
 * @param {Place} place
 * @param {number} step
 * @returns {Place}
 */
export function across({ rows }, place, step) {
  const bars = rows[place.row + step]?.bars ?? [];
  if (bars.length === 0) return place;
  const overlap = (/** @type {Bar} */ bar) =>
    Math.min(bar.to, place.bar.to) - Math.max(bar.from, place.bar.from);
  const bar = bars.reduce((best, next) => (overlap(next) > overlap(best) ? next : best));
  return { row: place.row + step, bar };
}
