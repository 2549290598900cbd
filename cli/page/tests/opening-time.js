// Measures how long a 10,000-node report takes to open: `npm run opening-time`.

import { statSync } from "node:fs";
import { loadavg } from "node:os";
import { launch, makePage } from "./browser.js";
import { large } from "./samples.js";

const RUNS = 5;
const url = makePage({ "large.json": large(10_000) });
const browser = await launch();
const times = [];
const busy = [];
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
  // On a loaded machine, the processor time of the page's process says more than the clock.
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  const { metrics } = await session.send("Performance.getMetrics");
  busy.push(Math.round(1e3 * Number(metrics.find(({ name }) => name === "ProcessTime")?.value)));
  await page.close();
}
await browser.close();
const megabytes = (statSync(new URL(url)).size / 1e6).toFixed(1);
console.log(`10,000 nodes and 100,000 logged calls, ${megabytes} MB, load ${loadavg()[0]}`);
for (const [what, all] of Object.entries({ "drawn after": times, "processor time": busy })) {
  all.sort((a, b) => a - b);
  console.log(`${what} ${all[RUNS >> 1]} ms (median; ${all[0]} to ${all.at(-1)})`);
}
