// The flame graph: callers above their callees, as wide as their time or energy.

import { createBars } from "#bars";
import { button, choice, note, section } from "#dom";
import { energyOn, joules, percent, qualified, seconds, several } from "#format";

/** @import { Bar } from "#bar-paint" */
/** @import { CallNode, Figure, Report } from "./data.js" */
/**
 * @typedef {{index: number, depth: number, from: number, to: number, value: number}} Span
 *
 * @typedef {object} Measure
 * @property {string} name
 * @property {(node: CallNode) => Figure} value
 * @property {(value: number) => string} show
 */

/** Rounding alone may make callees sum to a little more than their caller. */
const ROUNDING = 1.001;

/**
 * @param {Report} report
 * @param {Map<string, number>} hues
 * @param {(node: number) => void} onSelect
 */
export function createFlame(report, hues, onSelect) {
  /** @type {string | undefined} */
  let meter;
  /** @type {Measure[]} */
  const all = [
    { name: "Energy", value: (node) => energyOn(node, meter)?.value, show: joules },
    { name: "Time", value: (node) => node.time?.value, show: seconds },
    { name: "GPU time", value: (node) => node.gpu_time?.value, show: seconds },
  ];
  const [energy, time] = all;
  const hasEnergy = report.nodes.some((node) => node.energy.some(({ value }) => value));
  const measures = all.filter((measure) =>
    measure === energy ? hasEnergy : measure === time || report.nodes.some(measure.value),
  );
  let [measure] = measures;
  let total = 0;

  /** @param {Bar} [bar] */
  const zoom = (bar) => bars.update({ from: bar?.from ?? 0, to: bar?.to ?? (total || 1) });
  const bars = createBars({
    label: "Flame graph",
    gutter: 0,
    onSelect: (bar) => bar.node !== undefined && onSelect(bar.node),
    onZoom: zoom,
    onHidden: zoom,
  });
  const remark = note();

  /** @param {number} value */
  const share = (value) => `${measure.show(value)} (${percent(value / total)})`;

  /** @param {CallNode} node @param {number} value */
  function describe(node, value) {
    const other = measure === time ? "" : `${seconds(node.time?.value)} in `;
    const lines = [share(value), other + several(node.calls, "call")];
    if (measure.value(node) == null) lines.push("the sum of its callees");
    return [...lines, qualified(energyOn(node, meter))].filter(Boolean);
  }

  function draw() {
    const { spans, squeezed, end } = layOut(report.nodes, measure);
    /** @param {number} index */
    const isDoubtful = (index) =>
      measure === energy && energyOn(report.nodes[index], meter)?.method === "time_share";
    /** @param {Span | Bar} span @returns {Bar} */
    function barOf(span) {
      if ("title" in span) return span;
      const { index, from, to, value } = span;
      const node = report.nodes[index];
      return {
        from,
        to,
        node: index,
        title: node.title,
        hue: hues.get(node.title),
        doubtful: isDoubtful(index),
        describe: () => describe(node, value),
      };
    }
    /** @type {(Span | Bar)[][]} */
    const levels = [];
    for (const span of spans) (levels[span.depth] ??= []).push(span);
    total = end;
    const books = measure === energy ? report.meters.find(({ id }) => id === meter) : undefined;
    const rest = { "outside any call": books?.outside_j, "precise repeats": books?.repeats_j };
    for (const [title, value] of Object.entries(rest)) {
      if (!value || value < 0) continue;
      const bar = { from: total, to: total + value, title, describe: () => [share(value)] };
      (levels[0] ??= []).push(bar);
      total += value;
    }
    const isHatched = spans.some((span) => isDoubtful(span.index));
    const rows = levels.map((level) => ({
      starts: new Float64Array(level.map((span) => span.from)),
      ends: new Float64Array(level.map((span) => span.to)),
      bar: (/** @type {number} */ index) => barOf(level[index]),
    }));
    remark.textContent = [
      total === 0 && "Nothing to draw: no call has this figure.",
      squeezed && "Callees that ran concurrently are narrowed to fit their caller.",
      isHatched && "Hatched energy is shared out by time, so its interval is wide.",
    ]
      .filter(Boolean)
      .join(" ");
    bars.update({ rows, from: 0, to: total || 1 });
  }

  const names = measures.map(({ name }) => name);
  const controls = [
    choice("Width", names, 0, (index) => {
      measure = measures[index];
      draw();
    }),
    button("Reset zoom", () => zoom()),
  ];
  return {
    element: section("Flame graph", controls, bars.element, remark),
    update: bars.update,
    /** @param {string | undefined} id */
    showMeter(id) {
      meter = id;
      draw();
    },
  };
}

/**
 * Places each node under its caller, the widest first. A node with no figure has its callees'.
 * @param {CallNode[]} nodes
 * @param {Measure} measure
 */
function layOut(nodes, measure) {
  const top = nodes.length;
  const values = new Float64Array(top);
  const sums = new Float64Array(top + 1);
  /** @type {(number[] | undefined)[]} */
  const callees = new Array(top + 1);
  for (let index = top - 1; index >= 0; index--) {
    values[index] = measure.value(nodes[index]) ?? sums[index];
    if (!(values[index] > 0)) continue;
    sums[nodes[index].parent ?? top] += values[index];
    (callees[nodes[index].parent ?? top] ??= []).push(index);
  }
  const spans = [{ index: top, depth: -1, from: 0, to: sums[top], value: sums[top] }];
  let squeezed = false;
  // The list grows as it is read, a row at a time.
  for (const caller of spans) {
    const called = callees[caller.index];
    if (!called) continue;
    const sum = sums[caller.index];
    const scale = (caller.to - caller.from) / Math.max(sum, caller.value);
    squeezed ||= sum > caller.value * ROUNDING;
    let from = caller.from;
    for (const index of called.sort((a, b) => values[b] - values[a] || a - b)) {
      const to = from + values[index] * scale;
      if (to > from) spans.push({ index, depth: caller.depth + 1, from, to, value: values[index] });
      from = to;
    }
  }
  return { spans: spans.slice(1), squeezed, end: sums[top] };
}
