// The page's frame: its heading, and a view for each file and each comparison.

import { comparisonView } from "#comparison";
import { choice, element } from "#dom";
import { modelView } from "#model-view";
import { reportView } from "#report-view";
import { themeChoice } from "#theme";
import { unpack } from "#unpack";

const page = unpack(document.getElementById("data")?.textContent ?? "");
const { reports, models } = page;

const views = [
  ...(reports.length > 1 ? [{ name: "Compare reports", make: () => comparisonView(reports) }] : []),
  ...(models.length > 1 ? [{ name: "Compare models", make: () => modelView(models) }] : []),
  ...reports.map((report) => ({ name: report.file, make: () => reportView(report) })),
  ...models.map((model) => ({ name: model.file, make: () => modelView([model]) })),
];

/** The program's or the model's name, if all files agree on one. */
function sharedName() {
  const programs = reports.map(({ process }) => process.command[0]?.split(/[/\\]/).pop());
  const [name, ...others] = new Set([...programs, ...models.map((model) => model.name)]);
  return others.length === 0 ? name : undefined;
}

const title = page.title ?? (sharedName() || "Time and energy");
document.title = `${title} · jouletrace`;
const main = element("main");
const show = (/** @type {number} */ index) => main.replaceChildren(views[index].make());
const names = views.map(({ name }) => name);
const navigation = choice("View", names, 0, show);
document.body.append(
  element(
    "header",
    {},
    element("h1", {}, title),
    navigation && element("nav", {}, navigation),
    themeChoice(),
  ),
  main,
  element("footer", { class: "note" }, `Made by jouletrace ${page.version}`),
);
show(0);

document.addEventListener("keydown", (event) => {
  const search = main.querySelector("input[type=search]");
  if (event.key !== "/" || event.target === search || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
});
