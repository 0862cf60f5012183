/** The self-contained pages of `sonde explain -o` and `sonde diff -o`. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { folder, pageTest, pointAtBox, see, sonde, writeRecordings } from "./support";

writeRecordings();

async function openPage(page: Page, ...command: string[]): Promise<void> {
  sonde(...command, "-o", "shared.html");
  await page.goto(pathToFileURL(join(folder, "shared.html")).href);
}

pageTest("a finding has its budget, timeline and graph, and nothing is fetched", async (page) => {
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await openPage(page, "explain", "scrolling.pftrace");
  await see(page, ".verdict h2", "in com.example");
  await see(page, ".budget tr", /UI work.*40\.0 ms running in bindRow/);

  // bindRow is 40 ms of a frame of 48.
  const slice = await page.getByTitle("bindRow: 40.0 ms").first().boundingBox();
  const moment = await page.locator(".sketch .moment").first().boundingBox();
  assert.ok(slice && moment && slice.x > moment.x);
  assert.ok(Math.abs(slice.width / moment.width - 40 / 48) < 0.01);

  await pointAtBox(page, 1, 0.5);
  await see(page, ".tooltip", /^main/);
  assert.equal(requests.length, 1);
});

pageTest("markup in a slice's name stays text", async (page) => {
  await openPage(page, "explain", "scrolling.pftrace", "--start", "0ms", "--end", "6ms");
  await see(page, ".sketch .box", "</script><img");
});

pageTest("a comparison leads with its verdict, and fits a narrow window", async (page) => {
  await page.setViewportSize({ width: 900, height: 800 });
  await openPage(page, "diff", "game.data", "game-slower.data");
  await see(page, ".verdict h2.bad", "Worse: CPU time rose from 100 ms to 450 ms");
  await see(page, ".verdict tr", /^50\.0 ms400 ms.*worseupdate/);
  await pointAtBox(page, 2, 0.3);
  await see(page, ".tooltip", /^update.*Before70\.0 msAfter420 ms/);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});
