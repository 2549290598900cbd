// Reads the page's data. Times and energies come as lists, in the order of `figures.rs`.

/** @import { Energy, Page, Timing } from "./data.js" */

/** @param {any[]} list @returns {Timing} */
const timing = (list) => ({
  value: list[0],
  self: list[1],
  min: list[2],
  median: list[3],
  mean: list[4],
  p99: list[5],
  max: list[6],
  stdev: list[7],
  reason: list[8] ?? undefined,
});

/** @param {any[]} list @returns {Energy} */
const energy = (list) => ({
  meter: list[0],
  value: list[1],
  self: list[2],
  low: list[3],
  high: list[4],
  above_idle: list[5],
  shared: list[6],
  method: list[7] ?? undefined,
  reason: list[8] ?? undefined,
});

/** @param {any} figures */
function restore(figures) {
  figures.time &&= timing(figures.time);
  figures.gpu_time &&= timing(figures.gpu_time);
  figures.energy = figures.energy.map(energy);
  if (figures.precise) restore(figures.precise);
}

/** @param {string} json @returns {Page} */
export function unpack(json) {
  const page = JSON.parse(json);
  for (const { nodes } of page.reports) nodes.forEach(restore);
  return page;
}
