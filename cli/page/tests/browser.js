// Makes pages with the real command, and opens them in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { Browser, Page } from "playwright-core" */

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const COMMAND = process.env.JOULETRACE ?? join(ROOT, "target/debug/jouletrace");
/** Only a hang should reach this, however loaded the machine. */
const PATIENCE_MS = 120_000;

export const folder = mkdtempSync(join(tmpdir(), "jouletrace-page-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
let pages = 0;

export function launch() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((path) => join(path, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  assert(executablePath, "no chromium on PATH; install it, or set CHROMIUM");
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  return chromium.launch({ executablePath, args });
}

/**
 * The address of a page of these files. A string is written as it is, and the rest as JSON.
 * @param {Record<string, unknown>} files
 * @param {string[]} options
 */
export function makePage(files, ...options) {
  for (const [name, content] of Object.entries(files)) {
    const text = typeof content === "string" ? content : JSON.stringify(content);
    writeFileSync(join(folder, name), text);
  }
  const page = join(folder, `page${++pages}.html`);
  execFileSync(COMMAND, ["html", ...Object.keys(files), "-o", page, ...options], { cwd: folder });
  return pathToFileURL(page).href;
}

/** The text of the report that `merge` makes of these. @param {unknown[]} reports */
export function merged(reports) {
  const ranks = mkdtempSync(join(folder, "ranks-"));
  for (const [rank, report] of reports.entries()) {
    writeFileSync(join(ranks, `${rank}.json`), JSON.stringify(report));
  }
  execFileSync(COMMAND, ["merge", ranks, "-o", `${ranks}.json`]);
  return readFileSync(`${ranks}.json`, "utf8");
}

/**
 * Runs `body` on the page, and fails if the page had an error or asked the network for anything.
 * @param {Browser} browser
 * @param {string} url
 * @param {(page: Page) => Promise<unknown>} body
 */
export async function visit(browser, url, body) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, offline: true });
  page.setDefaultTimeout(PATIENCE_MS);
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => {
    if (request.url() !== url && !request.url().startsWith("data:")) faults.push(request.url());
  });
  try {
    await page.goto(url);
    await settled(page);
    assert.deepEqual(faults, []);
    await body(page);
    await settled(page);
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
  }
}

/** Figures are drawn in the frame after the one that gives them a width. @param {Page} page */
export const settled = (page) =>
  page.evaluate(async () => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  });

/** The cells of a table's column, as far as they are drawn. @param {Page} page @param {string} title */
export const column = (page, title) =>
  page.getByRole("treegrid").evaluate((grid, title) => {
    const [head, ...rows] = grid.querySelectorAll("[role=row]");
    const index = [...head.children].findIndex((cell) => cell.textContent === title);
    const cells = rows.map((row) => row.children[index]);
    return cells.map((cell) => (cell.querySelector(".name") ?? cell).textContent);
  }, title);

/** @param {Page} page @param {string[]} keys */
export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** @param {Page} page @param {string} name */
export const region = (page, name) => page.getByRole("region", { name, exact: true });

/** @param {Page} page @param {string} name */
export const pick = (page, name) =>
  page.getByRole("radiogroup").getByText(name, { exact: true }).click();

/** @param {import("playwright-core").Locator} locator @param {string[]} texts */
export async function says(locator, ...texts) {
  const actual = (await locator.textContent()) ?? "";
  for (const text of texts) assert(actual.includes(text), `no "${text}" in: ${actual}`);
}
