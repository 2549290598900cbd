// One browser for a file's tests.

import { after, test } from "node:test";
import { launch, makePage, visit } from "./browser.js";

const browser = await launch();
after(() => browser.close());

/**
 * @param {string} name
 * @param {Record<string, unknown>} files
 * @param {(page: import("playwright-core").Page) => Promise<unknown>} body
 */
export function pageTest(name, files, body) {
  test(name, () => visit(browser, makePage(files), body));
}
