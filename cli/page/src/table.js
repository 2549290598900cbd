// A sortable, searchable tree table. Only the rows in view exist, so its size costs little.

import { button, element, onKeys, uniqueId } from "#dom";
import { arrange, link, matching } from "#rows";

/** @import { Child } from "#dom" */
/** @import { Key, Row } from "#rows" */
/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {(item: Item) => Key} key
 * @property {(item: Item) => Child | Child[]} show
 * @property {number} [width] in pixels; the first column takes the rest
 * @property {boolean} [isText] left-aligned, and first sorted upwards
 */

/** As in the style sheet. */
const ROW_PX = 26;
const ROWS_IN_VIEW = 18;
const SPARE_ROWS = 6;
const COLUMN_PX = 88;
const NAME_PX = 260;
const INDENT_PX = 14;
/** Deeper rows would lose their names to the indent. */
const MOST_INDENTS = 14;

/**
 * @template {{title: string, parent: number | null}} Item
 * @param {object} options
 * @param {string} options.label
 * @param {Item[]} options.items parents before their children
 * @param {(item: Item) => void} [options.onSelect]
 */
export function createTable({ label, items, onSelect }) {
  const rows = link(items);
  /** @type {Column<Item>[]} */
  let columns = [];
  let order = { title: "", direction: -1 };
  /** @type {Set<Row<Item>> | undefined} */
  let kept;
  let shown = rows;
  /** @type {Row<Item> | undefined} */
  let current;
  const currentId = uniqueId();
  const head = element("div", { role: "row", class: "head", "aria-rowindex": 1 });
  const body = element("div", { role: "rowgroup" });
  const grid = element("div", { role: "treegrid", tabindex: 0, "aria-label": label }, head, body);
  const empty = element("p", { class: "note", role: "status" });
  grid.style.maxHeight = `${(ROWS_IN_VIEW + 1) * ROW_PX}px`;

  function refresh() {
    const sorted = columns.find(({ title }) => title === order.title);
    shown = arrange(rows, kept, sorted?.key ?? (() => 0), order.direction);
    columns.forEach((column, index) => {
      const word = order.direction > 0 ? "ascending" : "descending";
      head.children[index].ariaSort = column === sorted ? word : null;
    });
    grid.ariaRowCount = String(shown.length + 1);
    body.style.height = `${shown.length * ROW_PX}px`;
    empty.textContent = shown.length === 0 && rows.length > 0 ? "Nothing matches the search." : "";
    draw();
  }

  function draw() {
    const first = Math.max(0, Math.floor(grid.scrollTop / ROW_PX) - SPARE_ROWS);
    const inView = shown.slice(first, first + ROWS_IN_VIEW + 2 * SPARE_ROWS);
    body.replaceChildren(...inView.map((row, index) => line(row, first + index)));
    const isDrawn = current && inView.includes(current);
    grid.setAttribute("aria-activedescendant", isDrawn ? currentId : "");
  }

  /** @param {Row<Item>} row @param {number} index */
  function line(row, index) {
    const cells = columns.map(({ show, isText }) =>
      element("div", { role: "gridcell", class: isText ? "text" : undefined }, show(row.item)),
    );
    const toggle = element("span", { class: "toggle", "aria-hidden": "true" });
    toggle.style.marginLeft = `${Math.min(row.depth, MOST_INDENTS) * INDENT_PX}px`;
    cells[0].prepend(toggle);
    cells[0].title = row.item.title;
    const attributes = {
      role: "row",
      id: row === current ? currentId : undefined,
      style: `top: ${index * ROW_PX}px`,
      "aria-rowindex": index + 2,
      "aria-level": row.depth + 1,
      "aria-selected": String(row === current),
      "aria-expanded": row.children.length > 0 ? String(row.open) : undefined,
    };
    const made = element("div", attributes, cells);
    made.addEventListener("click", (event) => {
      if (event.target === toggle) setOpen(row, !row.open);
      choose(row);
    });
    return made;
  }

  /** @param {Row<Item>} row @param {boolean} open */
  function setOpen(row, open) {
    row.open = open;
    refresh();
  }

  /** @param {Row<Item>} row */
  function reveal(row) {
    current = row;
    const top = shown.indexOf(row) * ROW_PX;
    const lowest = top + 2 * ROW_PX - grid.clientHeight;
    if (top >= 0) grid.scrollTop = Math.min(Math.max(grid.scrollTop, lowest), top);
    draw();
  }

  /** @param {Row<Item> | undefined} row */
  function choose(row) {
    if (!row) return;
    reveal(row);
    onSelect?.(row.item);
  }

  const move = (/** @type {number} */ step) => () => {
    const index = (current ? shown.indexOf(current) : -1) + step;
    choose(shown[Math.max(0, Math.min(index, shown.length - 1))]);
  };
  onKeys(grid, {
    ArrowDown: move(1),
    ArrowUp: move(-1),
    PageDown: move(ROWS_IN_VIEW - 1),
    PageUp: move(1 - ROWS_IN_VIEW),
    Home: move(-Infinity),
    End: move(Infinity),
    ArrowRight: () => (current && !current.open ? setOpen(current, true) : move(1)()),
    ArrowLeft: () =>
      current?.open && current.children.length > 0
        ? setOpen(current, false)
        : choose(current?.parent),
  });
  grid.addEventListener("scroll", draw);

  /** @param {Column<Item>} column */
  function heading({ title, isText }) {
    const sort = button(title, () => {
      const direction = order.title === title ? -order.direction : isText ? 1 : -1;
      order = { title, direction };
      refresh();
    });
    return element("div", { role: "columnheader", class: isText ? "text" : undefined }, sort);
  }

  return {
    element: element("div", { class: "table" }, grid, empty),
    /** @param {Column<Item>[]} next @param {string} [sortBy] a title, unless one is sorted by */
    setColumns(next, sortBy = "") {
      columns = next;
      if (!columns.some(({ title }) => title === order.title)) {
        order = { title: sortBy, direction: -1 };
      }
      const widths = columns.slice(1).map(({ width }) => width ?? COLUMN_PX);
      grid.style.setProperty("--columns", `minmax(0, 1fr) ${widths.join("px ")}px`);
      grid.style.setProperty("--least", `${widths.reduce((a, b) => a + b, NAME_PX)}px`);
      head.replaceChildren(...columns.map(heading));
      refresh();
    },
    /** @param {string} query in lower case */
    search(query) {
      kept = matching(rows, query);
      for (const row of kept) row.open = true;
      grid.scrollTop = 0;
      refresh();
    },
    /** @param {number} index of an item */
    select(index) {
      for (let row = rows[index].parent; row; row = row.parent) row.open = true;
      refresh();
      reveal(rows[index]);
    },
  };
}
