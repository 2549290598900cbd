// Everything that a report holds about one node.

import { element, facts } from "#dom";
import { digits, ends, exact, joules, percent, scaled, seconds, several, whole } from "#format";
import { methodBadge, verdictBadge } from "#tree";

/** @import { Child } from "#dom" */
/** @import { CallNode, Count, Energy, Figure, Figures, Recorded, Timing } from "./data.js" */

/** @type {Record<string, string>} */
const METHODS = {
  measured: "The calls are long against the sensor.",
  fitted: "The calls are short; a fit separates them from the rest.",
  time_share: "The fit cannot separate these calls, so energy is shared out by time.",
  modelled: "CPU time multiplied by stated watts, not a measurement.",
};

/** @param {Figure} value @param {(value: number) => string} show */
const known = (value, show) => value != null && show(value);

/** @param {string} title @param {[string, Child][]} pairs @param {Child[]} rest */
const group = (title, pairs, ...rest) =>
  element("div", {}, element("h4", {}, title), facts(pairs), rest);

/** @param {string | undefined} text */
const remark = (text) => text && element("p", { class: "note" }, text);

/** @param {CallNode} node */
export function details(node) {
  const { precise, budgets, spread } = node;
  const calls = group("Calls", [
    ["ended", whole(node.calls)],
    ["recursive", node.calls > node.outermost && whole(node.calls - node.outermost)],
    ["panicked", known(node.panics, whole)],
    ["still running", known(node.in_flight, whole)],
    ["not in the timeline", node.omitted > 0 && whole(node.omitted)],
    ["folded", node.folded && `stands for several, at the limit on ${node.folded}`],
  ]);
  const limits = budgets?.map(({ verdict, text }) =>
    element("p", {}, verdictBadge(verdict), " ", text),
  );
  const repeats =
    precise &&
    group("Precise", [
      ["stable stretch", several(precise.runs, "run")],
      ["converged", precise.converged ? "yes" : "no: the power had not settled"],
      ["time is the", precise.method],
      ...(precise.recorded ?? []).map(reading),
    ]);
  return [
    element("h3", {}, node.title, " ", element("small", {}, node.place)),
    element(
      "div",
      { class: "groups" },
      calls,
      groups(node, "", node.outermost + (node.in_flight ?? 0)),
      spread &&
        group("Time per process", [
          ["processes", whole(spread.processes)],
          ["least", seconds(spread.min)],
          ["mean", seconds(spread.mean)],
          ["most", seconds(spread.max)],
          ["slowest", spread.slowest],
        ]),
      (node.counts ?? []).map(work),
      (node.recorded ?? []).map(recorded),
      limits && element("div", {}, element("h4", {}, "Budget"), limits),
      repeats,
      precise && groups(precise, " per precise run"),
    ),
  ];
}

/** @param {Figures} figures @param {string} suffix @param {number} [calls] that share the totals */
const groups = ({ time, gpu_time, energy }, suffix, calls) => [
  time && timing(`Time${suffix}`, time, calls),
  gpu_time && timing(`GPU time${suffix}`, gpu_time, calls),
  ...energy.map((one) => used(`Energy${suffix}${one.meter ? ` on ${one.meter}` : ""}`, one, calls)),
];

/** @param {string} title @param {Timing} time @param {number} [calls] */
function timing(title, time, calls) {
  const statistics = /** @type {const} */ (["self", "min", "median", "mean", "p99", "max"]);
  return group(
    title,
    [
      [calls === undefined ? "value" : "total", seconds(time.value)],
      ...statistics.map(
        (name) => /** @type {[string, Child]} */ ([name, known(time[name], seconds)]),
      ),
      ["deviation", known(time.stdev, seconds)],
    ],
    remark(time.reason),
  );
}

/** @param {string} title @param {Energy} energy @param {number} [calls] */
const used = (title, energy, calls) =>
  group(
    title,
    [
      [calls === undefined ? "value" : "total", joules(energy.value)],
      ["95% interval", ends(energy)],
      ["self", known(energy.self, joules)],
      ["per call", !!calls && known(energy.value, (value) => joules(value / calls))],
      ["above idle", known(energy.above_idle, joules)],
      ["shared the meter", !!energy.shared && `${percent(energy.shared)} of its time`],
      ["method", methodBadge(energy.method)],
    ],
    remark(energy.reason ?? METHODS[energy.method ?? ""]),
  );

/** @param {Count} count */
const work = ({ unit, per_s, energy_j_per_unit, exact: total }) =>
  group(`Count of ${unit}`, [
    ["total", exact(total)],
    ["per second", known(per_s, (rate) => scaled(rate, ""))],
    ...Object.entries(energy_j_per_unit).map(
      ([meter, cost]) => /** @type {[string, Child]} */ ([`each, on ${meter}`, joules(cost)]),
    ),
  ]);

/** @param {Recorded} figure @returns {[string, Child]} */
const reading = ({ name, meter, unit, exact: value }) => [
  meter ? `${meter} ${name}` : name,
  value !== null && `${exact(value)} ${unit}`,
];

/** @param {Recorded} figure */
function recorded(figure) {
  const show = (/** @type {number} */ value) => `${digits(value)} ${figure.unit}`;
  return group(figure.name, [
    ["total", reading(figure)[1]],
    ["records", known(figure.records, whole)],
    ["min", known(figure.min, show)],
    ["mean", known(figure.mean, show)],
    ["max", known(figure.max, show)],
  ]);
}
