// Two reports side by side. It gives no verdict: single runs cannot support one.

import { badge, choice, element, menu, searchBox, section } from "#dom";
import { energyOn, interval, joules, percent, seconds, whole, workingMeters } from "#format";
import { card, notices, noticesOf } from "#overview";
import { createPlot } from "#plot";
import { createTable } from "#table";
import { powerLines, trace } from "#trace";
import { methodBadge, nameText } from "#tree";

/** @import { CallNode, Figure, Report } from "./data.js" */
/** @import { Column } from "#table" */
/** @typedef {{title: string, parent: number | null, sides: (CallNode | undefined)[]}} Pair */

const SIDES = ["Base", "Head"];

/** @param {Report[]} reports */
export function comparisonView(reports) {
  const chosen = [0, 1];
  const content = element("div");
  const draw = () => content.replaceChildren(compared(chosen.map((index) => reports[index])));
  const files = reports.map(({ file }) => file);
  const menus = SIDES.map((side, place) =>
    menu(side, files, chosen[place], (index) => {
      chosen[place] = index;
      draw();
    }),
  );
  draw();
  const caution = element(
    "p",
    { class: "caution" },
    "Two single runs show little: runs of one binary often differ by more than their intervals. ",
    "This page does not judge. For a verdict from repeated runs, use ",
    element("code", {}, "jouletrace diff"),
    ".",
  );
  return element("div", {}, element("div", { class: "toolbar" }, menus), caution, content);
}

/** @param {Report[]} sides */
function compared(sides) {
  const meters = [...new Set(sides.flatMap(workingMeters))];
  /** @param {string} title @param {(report: Report) => Figure} value @param {(value: Figure) => string} show */
  function total(title, value, show) {
    const values = sides.map(value);
    return card(title, values.map(show).join(" → "), signed(change(values)));
  }
  const cards = [
    total("Duration", ({ process }) => process.duration_ns / 1e9, seconds),
    ...meters.map((id) => total(id, (report) => meterOf(report, id)?.total_j, joules)),
  ];

  const table = createTable({ label: "Comparison", items: pair(sides) });
  let [meter, perCall] = [meters.at(0), false];
  const draw = () => table.setColumns(columns(meter, perCall), "Head time");
  const controls = [
    choice("Meter", meters, 0, (index) => {
      meter = meters[index];
      draw();
    }),
    choice("Figures", ["Total", "Per call"], 0, (index) => {
      perCall = index === 1;
      draw();
    }),
    searchBox(table.search),
  ];
  draw();
  const inherited = sides.flatMap((report, side) =>
    noticesOf(report).map((one) => ({ ...one, message: `${SIDES[side]}: ${one.message}` })),
  );
  return element(
    "div",
    {},
    element("div", { class: "cards" }, cards),
    notices([...differences(sides, meters), ...inherited]),
    power(sides),
    section("Call trees", controls, table.element),
  );
}

/** @param {Report} report @param {string} id */
const meterOf = (report, id) => report.meters.find((meter) => meter.id === id);

/** @param {Figure[]} values */
const change = ([base, head]) => (base && head != null ? head / base - 1 : undefined);

/** @param {number | undefined} share */
const signed = (share) =>
  share === undefined ? "" : (share > 0 ? "+" : share < 0 ? "−" : "") + percent(Math.abs(share));

/** What differs besides the program. @param {Report[]} sides @param {string[]} meters */
function differences(sides, meters) {
  /** @param {Report} report @returns {[string, string][]} */
  const setup = (report) => [
    ["host", report.process.host],
    ["processor", report.process.cpu ?? "unknown"],
    ["build", report.process.debug_build ? "debug" : "release"],
    ...meters.map((id) => {
      const { name, key, power_limit_w: limit } = meterOf(report, id) ?? {};
      const words = [name, key, limit && `${limit} W`].filter(Boolean);
      return /** @type {[string, string]} */ ([`meter ${id}`, words.join(", ") || "missing"]);
    }),
  ];
  const [base, head] = sides.map(setup);
  return base.flatMap(([what, was], index) => {
    const message = `The ${what} differs: ${was} against ${head[index][1]}.`;
    return was === head[index][1] ? [] : [{ code: "other setup", message }];
  });
}

/** @param {Report[]} sides */
function power(sides) {
  const lines = sides.flatMap((report, side) =>
    powerLines(report).map((line) => ({ ...line, label: `${SIDES[side]} ${line.label}` })),
  );
  if (lines.length === 0) return null;
  const end = Math.max(...sides.map(({ process }) => process.duration_ns / 1e9)) || 1;
  /** @param {number} min @param {number} max */
  const zoom = (min, max) => void plot.chart()?.setScale("x", { min, max });
  const plot = createPlot("Power of both runs", () => trace(lines, [0, end], zoom));
  plot.element.addEventListener("dblclick", () => zoom(0, end));
  return section("Power", [], plot.element);
}

/** Matches nodes by call path; namesakes under one caller, in their order. @param {Report[]} sides */
function pair(sides) {
  /** @type {Pair[]} */
  const pairs = [];
  /** @type {Map<string, number>} */
  const byPath = new Map();
  sides.forEach(({ nodes }, side) => {
    /** @type {number[]} */
    const places = [];
    /** @type {Map<string, number>} */
    const seen = new Map();
    for (const node of nodes) {
      const parent = node.parent === null ? null : places[node.parent];
      const name = `${parent} ${node.title}`;
      seen.set(name, (seen.get(name) ?? 0) + 1);
      const path = `${seen.get(name)} ${name}`;
      const sides = [undefined, undefined];
      const place = byPath.get(path) ?? pairs.push({ title: node.title, parent, sides }) - 1;
      byPath.set(path, place);
      pairs[place].sides[side] = node;
      places.push(place);
    }
  });
  return pairs;
}

/** @param {string | undefined} meter @param {boolean} perCall @returns {Column<Pair>[]} */
function columns(meter, perCall) {
  /** @param {CallNode} node @param {Figure} value */
  function share(node, value) {
    const calls = perCall ? node.outermost + (node.in_flight ?? 0) : 1;
    return value == null || calls === 0 ? undefined : value / calls;
  }
  /** @param {CallNode} node */
  function energy(node) {
    const one = energyOn(node, meter);
    const [value, low, high] = [one?.value, one?.low, one?.high].map((end) => share(node, end));
    return one && { value, low, high, method: one.method };
  }
  /** @param {CallNode} node */
  function energyCell(node) {
    const one = energy(node);
    const isDoubtful = one?.method === "time_share" || one?.method === "modelled";
    const doubt = isDoubtful ? methodBadge(one.method) : element("small", {}, interval(one));
    return one && element("span", { title: interval(one) }, joules(one.value), " ", doubt);
  }
  /**
   * @param {string} noun
   * @param {(node: CallNode) => Figure} value
   * @param {(node: CallNode) => import("#dom").Child} show
   * @param {number} width
   * @returns {Column<Pair>[]}
   */
  const both = (noun, value, show, width) =>
    SIDES.map((side, index) => ({
      title: `${side} ${noun}`,
      width,
      key: ({ sides }) => sides[index] && value(sides[index]),
      show: ({ sides }) => sides[index] && show(sides[index]),
    }));
  /** @param {string} title @param {(node: CallNode) => Figure} value @returns {Column<Pair>} */
  function changed(title, value) {
    const key = (/** @type {Pair} */ { sides }) => change(sides.map((node) => node && value(node)));
    return { title, width: 112, key, show: (item) => signed(key(item)) };
  }
  const calls = (/** @type {CallNode} */ node) => node.calls;
  const time = (/** @type {CallNode} */ node) => share(node, node.time?.value);
  const used = (/** @type {CallNode} */ node) => energy(node)?.value;
  return [
    {
      title: "Function",
      isText: true,
      key: ({ title }) => title,
      show: ({ title, sides: [base, head] }) => [
        nameText(title),
        !base && badge("added"),
        !head && badge("removed"),
      ],
    },
    ...both("calls", calls, (node) => whole(node.calls), 92),
    ...both("time", time, (node) => seconds(time(node)), 92),
    changed("Time change", time),
    ...(meter ? [...both("energy", used, energyCell, 156), changed("Energy change", used)] : []),
  ];
}
