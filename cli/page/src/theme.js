// Light or dark, and the colours that a canvas needs from the style sheet.

import { choice } from "#dom";

const SCHEMES = { Auto: "light dark", Light: "light", Dark: "dark" };
/** The golden angle keeps neighbouring hues apart, however many there are. */
const HUE_STEP = 137.508;
const FIRST_HUE = 250;
const system = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;
let scheme = SCHEMES.Auto;

function apply() {
  const isDark = scheme === SCHEMES.Auto ? system.matches : scheme === SCHEMES.Dark;
  root.dataset.theme = isDark ? "dark" : "light";
  for (const target of document.querySelectorAll(".painted")) {
    target.dispatchEvent(new Event("theme"));
  }
}

export function themeChoice() {
  system.addEventListener("change", apply);
  apply();
  return choice("Theme", Object.keys(SCHEMES), 0, (index) => {
    scheme = Object.values(SCHEMES)[index];
    apply();
  });
}

/** Calls back when the theme changes, for as long as the element is in the page. @param {Element} target @param {() => void} repaint */
export function onTheme(target, repaint) {
  target.classList.add("painted");
  target.addEventListener("theme", repaint);
}

/** @param {string} name of a custom property, without its dashes */
export const styled = (name) => getComputedStyle(root).getPropertyValue(`--${name}`);

/** @param {number} index */
export const hue = (index) => Math.round(FIRST_HUE + index * HUE_STEP) % 360;

/** @param {number} index */
export const lineColour = (index) => `oklch(${styled("line-tone")} ${hue(index)})`;

/** A function has one hue wherever it is drawn. @param {{title: string}[]} nodes */
export function hues(nodes) {
  /** @type {Map<string, number>} */
  const byTitle = new Map();
  for (const { title } of nodes) if (!byTitle.has(title)) byTitle.set(title, hue(byTitle.size));
  return byTitle;
}
