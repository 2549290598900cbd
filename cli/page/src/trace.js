// Samples against the clock: power, telemetry or the user's own.

import { exact, scaled } from "#format";
import { GUTTER_PX, axis, fromZero, ticks } from "#plot";
import { lineColour } from "#theme";

/** @import uPlot from "uplot" */
/** @import { Report, Series } from "./data.js" */
/** @typedef {{label: string, series: Series}} Line */

const HEIGHT_PX = 170;
/** A meter that is silent for this many of its usual steps, and for a second, has a gap. */
const GAP_STEPS = 10;
const SHORTEST_GAP_NS = 1e9;

/** @param {Series} series */
export const isPower = ({ meter, name, unit }) =>
  meter !== null && name === "power" && unit === "W";

/** @param {Report} report @returns {Line[]} */
export const powerLines = (report) =>
  report.series.filter(isPower).map((series) => ({ label: series.meter ?? "", series }));

/** A sample with every digit. @param {Series} series @param {number} index */
export const sampleText = (series, index) =>
  `${exact(series.exact?.[index] ?? String(series.values[index]))} ${series.unit}`;

/** The sample that covers a moment. @param {Series} series @param {number} at in seconds */
function textAt(series, at) {
  const index = series.t_ns.findIndex((t) => t / 1e9 >= at);
  return index < 0 ? "–" : sampleText(series, index);
}

/** With a break where a meter fell silent. @param {Series} series @returns {uPlot.AlignedData} */
function points(series) {
  const { t_ns, values } = series;
  const steps = Float64Array.from(t_ns.slice(1), (t, index) => t - t_ns[index]).sort();
  const usual = steps[steps.length >> 1] ?? 0;
  const gap = isPower(series) ? Math.max(GAP_STEPS * usual, SHORTEST_GAP_NS) : Infinity;
  /** @type {[number[], (number | null)[]]} */
  const [xs, ys] = [[], []];
  t_ns.forEach((t, index) => {
    if (t - t_ns[index - 1] > gap) {
      xs.push((t_ns[index - 1] + t) / 2e9);
      ys.push(null);
    }
    xs.push(t / 1e9);
    ys.push(values[index]);
  });
  return [xs, ys];
}

/**
 * @param {Line[]} lines in one unit
 * @param {[number, number]} view in seconds
 * @param {(from: number, to: number) => void} onZoom
 * @returns {{options: Omit<uPlot.Options, "width">, data: uPlot.AlignedData}}
 */
export function trace(lines, [min, max], onZoom) {
  const { uPlot } = globalThis;
  const power = isPower(lines[0].series);
  const range = fromZero(lines.flatMap(({ series }) => series.values));
  /** @param {Line} line @param {number} index @returns {uPlot.Series} */
  const drawn = ({ label, series }, index) => ({
    label,
    stroke: lineColour(index),
    fill: lines.length === 1 ? lineColour(index).replace(")", " / 0.14)") : undefined,
    width: 1.5,
    // A power sample is the mean of the stretch that it ends.
    paths: power ? uPlot.paths.stepped?.({ align: -1 }) : undefined,
    points: { show: !power || series.values.length === 1, size: 3 },
    value: (chart, value, _, at) =>
      at == null || value === null ? "–" : textAt(series, chart.data[0][at]),
  });
  /** @param {uPlot} chart */
  function zoomToSelection(chart) {
    const { left, width } = chart.select;
    if (width === 0) return;
    onZoom(chart.posToVal(left, "x"), chart.posToVal(left + width, "x"));
    chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  }
  const clock = (/** @type {number} */ at) => `${Number(at.toFixed(9))} s`;
  const unit = power ? "W" : "";
  return {
    data: uPlot.join(lines.map(({ series }) => points(series))),
    options: {
      height: HEIGHT_PX,
      padding: [8, 0, 0, 0],
      scales: { x: { time: false, min, max, range: (_, a, b) => [a, b] }, y: { range } },
      axes: [
        axis({ size: 30, space: 90, values: (_, values) => values.map(clock) }),
        axis({ size: GUTTER_PX, values: ticks((value) => scaled(value, unit)) }),
      ],
      series: [
        { label: "at", value: (_, at) => (at == null ? "–" : `${at.toFixed(3)} s`) },
        ...lines.map(drawn),
      ],
      cursor: { y: false, drag: { setScale: false }, bind: { dblclick: () => null } },
      hooks: { setSelect: [zoomToSelection] },
    },
  };
}
