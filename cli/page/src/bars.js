// Rows of bars that answer to the pointer and the keyboard: the flame graph and the calls' timeline.

import { across, beside, firstPlace } from "#bar-keys";
import { ROW_PX, paint } from "#bar-paint";
import { element, onKeys, onWidth } from "#dom";
import { onTheme } from "#theme";

/** @import { Bar, Place, Scene } from "#bar-paint" */

/** Deeper figures scroll. */
const MOST_ROWS = 16;
/** How far from a thin bar the pointer may be. */
const SLACK_PX = 2;
const TIP_OFFSET_PX = 14;

/**
 * @param {object} options
 * @param {string} options.label
 * @param {number} options.gutter
 * @param {(bar: Bar) => void} options.onSelect
 * @param {(bar?: Bar) => void} options.onZoom with no bar, to show everything
 * @param {(bar: Bar) => void} options.onHidden the keyboard reached a bar out of view
 */
export function createBars({ label, gutter, onSelect, onZoom, onHidden }) {
  /** @type {Scene} */
  const scene = { rows: [], from: 0, to: 1, gutter, query: "" };
  /** @type {Place | undefined} */
  let place;
  const canvas = element("canvas");
  const sheet = element("div", {}, canvas);
  const frame = element(
    "div",
    { class: "bars", tabindex: 0, role: "application", "aria-label": label },
    sheet,
  );
  const tip = element("div", { class: "tip", hidden: "" });
  const hint = "Arrows move, Enter or a double click zooms, Escape shows everything.";
  const status = element("p", { class: "readout", role: "status" }, hint);

  function draw() {
    const height = Math.min(scene.rows.length, MOST_ROWS) * ROW_PX;
    sheet.style.height = `${scene.rows.length * ROW_PX}px`;
    frame.style.height = `${height}px`;
    scene.cursor = place;
    paint(canvas, scene, { width: frame.clientWidth, height, top: frame.scrollTop });
  }

  /** @param {MouseEvent} event @returns {Place | undefined} */
  function under(event) {
    const row = Math.floor((event.offsetY + frame.scrollTop) / ROW_PX);
    const perPixel = (scene.to - scene.from) / (frame.clientWidth - gutter);
    const at = scene.from + (event.offsetX - gutter) * perPixel;
    if (!scene.rows[row] || event.offsetX < gutter) return undefined;
    const { starts, ends } = scene.rows[row];
    for (const slack of [0, SLACK_PX * perPixel]) {
      const index = starts.findIndex(
        (start, bar) => start - slack <= at && at <= ends[bar] + slack,
      );
      if (index >= 0) return { row, index };
    }
  }

  /** @param {Place | undefined} at */
  const barAt = (at) => at && scene.rows[at.row].bar(at.index);

  /** @param {Place | undefined} next */
  function moveTo(next) {
    if (!next) return;
    place = next;
    const { row, index } = next;
    const bar = scene.rows[row].bar(index);
    const lowest = (row + 1) * ROW_PX - frame.clientHeight;
    frame.scrollTop = Math.max(lowest, Math.min(frame.scrollTop, row * ROW_PX));
    status.textContent = [bar.title, ...bar.describe()].join(" · ");
    if (bar.to <= scene.from || bar.from >= scene.to) onHidden(bar);
    onSelect(bar);
    draw();
  }

  /** @param {typeof beside} move @param {number} step */
  const key = (move, step) => () => moveTo(place ? move(scene, place, step) : firstPlace(scene));
  onKeys(frame, {
    ArrowLeft: key(beside, -1),
    ArrowRight: key(beside, 1),
    ArrowUp: key(across, -1),
    ArrowDown: key(across, 1),
    Enter: () => onZoom(barAt(place)),
    Escape: () => onZoom(),
  });
  canvas.addEventListener("click", (event) => moveTo(under(event)));
  canvas.addEventListener("dblclick", (event) => onZoom(barAt(under(event))));
  canvas.addEventListener("mouseleave", () => (tip.hidden = true));
  canvas.addEventListener("mousemove", (event) => showTip(tip, barAt(under(event)), event));
  frame.addEventListener("scroll", draw);
  onWidth(frame, draw);
  onTheme(frame, draw);

  return {
    element: element("div", {}, frame, status, tip),
    frame,
    /** @param {Partial<Scene>} changes */
    update(changes) {
      if (changes.rows) {
        place = undefined;
        status.textContent = hint;
      }
      Object.assign(scene, changes);
      if (frame.isConnected) draw();
    },
  };
}

/** @param {HTMLElement} tip @param {Bar | undefined} bar @param {MouseEvent} event */
function showTip(tip, bar, { clientX, clientY }) {
  tip.hidden = !bar;
  if (!bar) return;
  const lines = bar.describe().map((line) => element("div", {}, line));
  tip.replaceChildren(element("strong", {}, bar.title), ...lines);
  const { clientWidth, clientHeight } = document.documentElement;
  const fitsBelow = clientY + TIP_OFFSET_PX + tip.offsetHeight < clientHeight;
  tip.style.left = `${Math.min(clientX + TIP_OFFSET_PX, clientWidth - tip.offsetWidth)}px`;
  tip.style.top = `${clientY + (fitsBelow ? TIP_OFFSET_PX : -TIP_OFFSET_PX - tip.offsetHeight)}px`;
}
