// Renews docs/page.png from a run on the simulated board: `npm run screenshot`.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, folder, launch, makePage, region, visit } from "./browser.js";

const built = join(ROOT, "target/debug");
const server = join(built, "examples/simulated_server");
execFileSync(join(built, "simulate"), ["a100", server], { cwd: folder });
const files = { "profile.json": readFileSync(join(folder, "profile.json"), "utf8") };
const url = makePage(files, "--title", "An inference server (simulated A100)");
const browser = await launch();
await visit(browser, url, async (page) => {
  const tree = await region(page, "Call tree").boundingBox();
  const clip = { x: 0, y: 0, width: 1280, height: (tree?.y ?? 0) + (tree?.height ?? 0) + 9 };
  await page.screenshot({ path: join(ROOT, "docs/page.png"), fullPage: true, clip });
});
await browser.close();
