// One report. Its figures share the meter, the search and the selected node.

import { details } from "#details";
import { choice, element, note, searchBox, section } from "#dom";
import { createFlame } from "#flame";
import { workingMeters } from "#format";
import { circumstances, notices, noticesOf, totals } from "#overview";
import { createTable } from "#table";
import { hues } from "#theme";
import { createTimeline } from "#timeline";
import { treeColumns } from "#tree";

/** @import { Report } from "./data.js" */

/** @param {Report} report */
export function reportView(report) {
  const { nodes } = report;
  const colours = hues(nodes);
  const meters = workingMeters(report);
  const detail = element(
    "div",
    { class: "details", role: "region", "aria-label": "Selected function" },
    note("Select a function, here or in a figure, for all that is known of it."),
  );

  /** @param {number} node */
  function select(node) {
    detail.replaceChildren(...details(nodes[node]));
    for (const figure of figures) figure.update({ node });
  }
  /** @param {number} node */
  function selectInTree(node) {
    table.select(node);
    select(node);
  }
  const flame = createFlame(report, colours, selectInTree);
  const timeline = createTimeline(report, colours, selectInTree);
  const figures = [flame, timeline];
  const table = createTable({
    label: "Call tree",
    items: nodes,
    onSelect: (node) => select(nodes.indexOf(node)),
  });

  /** @param {number} index */
  function showMeter(index) {
    flame.showMeter(meters[index]);
    table.setColumns(treeColumns(report, meters[index]), meters[index] ? "Energy" : "Time");
  }
  showMeter(0);
  const search = searchBox((query) => {
    table.search(query);
    for (const figure of figures) figure.update({ query });
  });
  const meterChoice = choice("Meter", meters, 0, showMeter);
  const hasCalls = nodes.length > 0;
  return element(
    "div",
    {},
    totals(report),
    notices(noticesOf(report)),
    hasCalls && meterChoice && element("div", { class: "toolbar" }, "Energy on", meterChoice),
    hasCalls && flame.element,
    timeline.element,
    hasCalls
      ? section("Call tree", [search], table.element, detail)
      : section("Call tree", [], note("No measured function was called.")),
    circumstances(report),
  );
}
