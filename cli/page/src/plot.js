// A uPlot chart that follows the page's width and theme.

import { element, onWidth } from "#dom";
import { onTheme, styled } from "#theme";

/** @import uPlot from "uplot" */

/** The width of the vertical axis. The calls' timeline leaves as much, to line up with it. */
export const GUTTER_PX = 72;
const HEADROOM = 1.08;

/**
 * @param {string} label
 * @param {() => {options: Omit<uPlot.Options, "width">, data: uPlot.AlignedData}} describe
 *   is asked at each drawing, as colours change with the theme
 */
export function createPlot(label, describe) {
  const frame = element("div", { class: "plot", role: "group", "aria-label": label });
  /** @type {uPlot | undefined} */
  let chart;

  function draw() {
    if (frame.clientWidth === 0) return;
    const { options, data } = describe();
    // The page would jump if the frame were empty for a moment.
    frame.style.minHeight = `${options.height}px`;
    chart?.destroy();
    chart = new globalThis.uPlot({ ...options, width: frame.clientWidth }, data, frame);
  }
  onWidth(frame, draw);
  onTheme(frame, draw);
  return { element: frame, draw, chart: () => chart };
}

/** @param {uPlot.Axis} changes @returns {uPlot.Axis} */
export function axis(changes) {
  const rule = { stroke: styled("rule"), width: 1 };
  const font = `12px ${styled("font")}`;
  return { stroke: styled("muted"), font, labelFont: font, grid: rule, ticks: rule, ...changes };
}

/** Labels ticks with no trailing zeros. @param {(value: number) => string} show @returns {uPlot.Axis.Values} */
export const ticks = (show) => (_, values) =>
  values.map((value) => (value == null ? "" : show(value).replace(/\.0+\b|(\.\d*?)0+\b/, "$1")));

/**
 * From zero, so that heights compare.
 * @param {Iterable<number | null | undefined>} values
 * @returns {[number, number]}
 */
export function fromZero(values) {
  let [least, most] = [0, 0];
  for (const value of values) {
    least = Math.min(least, value ?? 0);
    most = Math.max(most, value ?? 0);
  }
  return least === most ? [0, 1] : [least * HEADROOM, most * HEADROOM];
}
