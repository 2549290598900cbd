// Measures how long a 10,000-node report takes to open: `npm run opening-time`.

import { statSync } from "node:fs";
import { loadavg } from "node:os";
import { launch, makePage } from "./browser.js";
import { large } from "./samples.js";

const RUNS = 9;
const url = makePage({ "large.json": large(10_000) });
const browser = await launch();
const times = [];
for (let run = 0; run < RUNS; run++) {
  const page = await browser.newPage();
  // The trace is drawn last. The clock starts with the navigation.
  await page.addInitScript(() => {
    const look = () =>
      document.querySelector(".uplot")
        ? setTimeout(() => (document.body.dataset.drawn = String(performance.now())))
        : requestAnimationFrame(look);
    look();
  });
  await page.goto(url);
  times.push(Math.round(Number(await page.locator("[data-drawn]").getAttribute("data-drawn"))));
  await page.close();
}
await browser.close();
times.sort((a, b) => a - b);
const megabytes = (statSync(new URL(url)).size / 1e6).toFixed(1);
console.log(`10,000 nodes and 100,000 logged calls, ${megabytes} MB, load ${loadavg()[0]}`);
console.log(`drawn after ${times[RUNS >> 1]} ms (median; ${times[0]} to ${times.at(-1)})`);
