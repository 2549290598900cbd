// The columns of a report's call tree.

import { badge, element } from "#dom";
import { energyOn, interval, joules, reach, scaled, seconds, whole } from "#format";

/** @import { CallNode, Figure, Report } from "./data.js" */
/** @import { Column } from "#table" */

const TONES = { ok: "good", broken: "bad", unchecked: "doubtful" };

/** @param {string | undefined} method */
export const methodBadge = (method) =>
  method && badge(method, method === "time_share" || method === "modelled" ? "doubtful" : "");

/** @param {keyof typeof TONES} verdict */
export const verdictBadge = (verdict) => badge(`budget ${verdict}`, TONES[verdict]);

/** @param {string} title */
export const nameText = (title) => element("span", { class: "name" }, element("bdi", {}, title));

/** @param {CallNode} node */
function badges({ precise, budgets = [], panics, in_flight, folded }) {
  const verdicts = /** @type {const} */ (["broken", "unchecked", "ok"]);
  const worst = verdicts.find((verdict) => budgets.some((budget) => budget.verdict === verdict));
  return [
    precise && (precise.converged ? badge("precise") : badge("not converged", "doubtful")),
    worst && verdictBadge(worst),
    !!panics && badge(`${whole(panics)} panicked`, "bad"),
    !!in_flight && badge(`${whole(in_flight)} running`),
    folded && badge("folded", "doubtful"),
  ];
}

/**
 * @param {Report} report
 * @param {string | undefined} meter
 * @returns {Column<CallNode>[]}
 */
export function treeColumns({ nodes }, meter) {
  const energy = (/** @type {CallNode} */ node) => energyOn(node, meter);

  /**
   * A cell is blank if the node did not ask for the figure, and n/a if it could not be had.
   * @template Asked
   * @param {string} title
   * @param {(node: CallNode) => Asked | undefined} asked
   * @param {(asked: Asked, node: CallNode) => Figure} value
   * @param {(value: Figure) => string} show
   * @returns {Column<CallNode>[]}
   */
  function figure(title, asked, value, show) {
    const key = (/** @type {CallNode} */ node) => {
      const figures = asked(node);
      return figures && value(figures, node);
    };
    if (!nodes.some(asked)) return [];
    return [{ title, key, show: (node) => asked(node) && show(key(node)) }];
  }
  const time = (/** @type {CallNode} */ node) => node.time;
  const gpuTime = (/** @type {CallNode} */ node) => node.gpu_time;

  /** @type {Column<CallNode>[]} */
  const columns = [
    {
      title: "Function",
      isText: true,
      key: (node) => node.title,
      show: (node) => [nameText(node.title), ...badges(node)],
    },
    { title: "Calls", key: (node) => node.calls, show: (node) => whole(node.calls) },
    ...figure("Time", time, (time) => time.value, seconds),
    ...figure("Self time", time, (time) => time.self, seconds),
    ...figure("Mean", time, (time) => time.mean, seconds),
    ...figure("GPU time", gpuTime, (time) => time.value, seconds),
    ...figure("Energy", energy, (energy) => energy.value, joules),
  ];
  if (nodes.some((node) => energy(node)?.value != null)) {
    columns.push(
      {
        title: "95% interval",
        width: 132,
        key: (node) => reach(energy(node)),
        show: (node) => interval(energy(node)),
      },
      {
        title: "Method",
        isText: true,
        width: 96,
        key: (node) => energy(node)?.method,
        show: (node) => methodBadge(energy(node)?.method),
      },
      ...figure("Self energy", energy, (energy) => energy.self, joules),
    );
  }
  if (nodes.some((node) => node.counts)) columns.push(workColumn(meter));
  return columns;
}

/** The energy of one unit of work, or else the rate. @param {string | undefined} meter @returns {Column<CallNode>} */
function workColumn(meter) {
  const cost = (/** @type {CallNode} */ node) =>
    meter === undefined ? undefined : node.counts?.[0].energy_j_per_unit[meter];
  return {
    title: "Work",
    width: 132,
    key: (node) => (meter === undefined ? node.counts?.[0].per_s : cost(node)),
    show(node) {
      const count = node.counts?.[0];
      if (!count) return "";
      if (cost(node) !== undefined) return `${joules(cost(node))}/${count.unit}`;
      return count.per_s == null ? "" : `${scaled(count.per_s, "").trim()} ${count.unit}/s`;
    },
  };
}
