/** The timeline of `sonde ui`. */
import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { pageTest, press, see, startUi, writeRecordings } from "./support";

writeRecordings();
const home = await startUi("scrolling.pftrace", "busier.pftrace");

async function openTimeline(page: Page, more = ""): Promise<void> {
  await page.goto(`${home}#recording=file1&view=timeline${more}`);
  await page.locator('.tracks[aria-busy="false"] .label').first().waitFor();
}

/** Where a time, in milliseconds of the whole second, is on a lane of a track. */
async function spot(page: Page, kind: string, lane: number, ms: number) {
  const label = await page.locator(`.tracks:not(.pinned) .label.${kind}`).first().boundingBox();
  const canvas = await page.locator(".tracks:not(.pinned) canvas").boundingBox();
  assert.ok(label && canvas);
  return [canvas.x + (canvas.width * ms) / 1000, label.y + 10 + lane * 17] as const;
}

pageTest("a click selects, F zooms to it, and reload keeps both", async (page) => {
  await openTimeline(page);
  await page.mouse.move(...(await spot(page, "counter", 0, 450)));
  await see(page, ".tooltip", "queue90");
  await page.mouse.click(...(await spot(page, "actual", 0, 420)));
  await see(page, ".panel", "JankSelf Jank");
  await page.mouse.click(...(await spot(page, "slices", 2, 420)));
  await see(page, ".panel", /^bindRow.*Duration40\.0 ms/);
  await page.keyboard.press("f");
  await page.waitForURL(/window=/);
  await page.reload();
  await see(page, ".ruler", "80.0 ms on show");
  await see(page, ".panel h2", "bindRow");
});

pageTest("keys and the wheel zoom and pan", async (page) => {
  await openTimeline(page, "&window=400000000_500000000");
  const moved = (test: (start: number, end: number) => boolean) =>
    page.waitForURL((url) => {
      const [start = 0, end = 0] = /window=(\d+)_(\d+)/.exec(url.hash)?.slice(1).map(Number) ?? [];
      return test(start / 1e6, end / 1e6);
    });
  await page.keyboard.press("d");
  await moved((start, end) => start > 400 && Math.round(end - start) === 100);
  await page.keyboard.press("w");
  await moved((start, end) => end - start < 95);
  await page.mouse.move(...(await spot(page, "slices", 0, 500)));
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, 2000);
  await page.keyboard.up("Control");
  await see(page, ".ruler", "1.00 s on show");
});

pageTest("a search finds a slice, whose flow opens another process", async (page) => {
  await openTimeline(page);
  await page.keyboard.press("/");
  await page.keyboard.type("binder transaction\n");
  await see(page, "output", "1 of 1");
  await press(page, "binder reply");
  await see(page, ".panel", "Processsystem_server 200");
  await see(page, '.heading[aria-expanded="true"]', "system_server");
});

pageTest("a pinned track stays when its group is closed, and after another view", async (page) => {
  await openTimeline(page);
  await page.locator(".label.counter").hover();
  await press(page, "Pin queue");
  await press(page, "com.example 100");
  await page.locator(".label.actual").waitFor({ state: "detached" });
  await page.reload();
  await see(page, ".tracks.pinned", "queue");
  await page.getByRole("link", { name: "Summary" }).click();
  await page.getByRole("link", { name: "Show on the timeline" }).click();
  await see(page, ".tracks.pinned", "queue");
});

pageTest("the filter stays after another view, even if it hides the selection", async (page) => {
  await openTimeline(page);
  await page.mouse.click(...(await spot(page, "slices", 2, 420)));
  await see(page, ".panel h2", "bindRow");
  await page.getByLabel("Filter tracks").fill("queue");
  await page.locator(".label.cpu").waitFor({ state: "detached" });
  await page.getByRole("link", { name: "Summary" }).click();
  await page.getByRole("link", { name: "Timeline", exact: true }).click();
  await see(page, ".panel h2", "bindRow");
  assert.equal(await page.getByLabel("Filter tracks").inputValue(), "queue");
  assert.equal(await page.locator(".label.slices").count(), 0);
});

pageTest("a range has totals and a flame graph", async (page) => {
  await openTimeline(page);
  await page.mouse.move(...(await spot(page, "samples", 0, 380)));
  await page.mouse.down();
  await page.mouse.move(...(await spot(page, "slices", 1, 480)), { steps: 3 });
  await page.mouse.up();
  await see(page, ".panel tr", /^bindRow40\.0 ms1/);
  await page.locator(".panel").getByText("Flame graph").click();
  await see(page, ".hot tr", /^46\.0 ms100\.0%.*bind_row/);
});

pageTest("a sleep says what ended it, and its critical path becomes a track", async (page) => {
  await openTimeline(page);
  await page.getByLabel("Filter tracks").fill("RenderThread");
  await page.locator(".label.cpu").waitFor({ state: "detached" });
  await page.mouse.click(...(await spot(page, "states", 0, 380)));
  await see(page, ".panel", /^Sleeping.*Ended bycom\.example 100/);
  await press(page, "Critical path");
  await see(page, ".panel tr", /^45\.0 ms.*RunningMain thread 100/);
  await press(page, "Show as a track");
  await see(page, ".tracks.pinned", "Critical path");

  // The filter hides the main thread until a jump leads there.
  await press(page, "Running");
  await see(page, ".label.states", "Main thread 100");
  assert.equal(await page.getByLabel("Filter tracks").inputValue(), "");
  await page.locator(".pinned .label").hover();
  await page.getByRole("button", { name: /^Remove Critical path of 101, 0\.308/ }).click();
  await page.locator(".tracks.pinned").waitFor({ state: "detached" });
});

pageTest("a click on a counter gives its exact value", async (page) => {
  await openTimeline(page);
  await page.mouse.click(...(await spot(page, "counter", 0, 450)));
  await see(page, ".panel", /^queue.*Duration100 msValue90As recorded90Before3/);
});

pageTest("the log follows the window and its filters", async (page) => {
  await openTimeline(page);
  await press(page, "Log");
  await see(page, ".panel tr", /^0\.450000 sWarningcom\.example 100.*Listslow bind$/);
  await page.getByLabel("Level").selectOption({ label: "Error and up" });
  await see(page, ".panel", "No line fits");
  await page.getByLabel("Level").selectOption({ label: "All levels" });
  await page.getByText("slow bind").click();
  await see(page, ".panel h2", "List: slow bind");
  await page.goto(`${page.url()}&window=0_400000000`);
  await see(page, ".panel", "No line fits");
});

pageTest("marks measure, take a name and survive a reload", async (page) => {
  await openTimeline(page);
  await page.mouse.click(...(await spot(page, "slices", 2, 420)));
  await see(page, ".panel h2", "bindRow");
  await page.keyboard.press("m");
  await page.keyboard.press("Escape");
  await page.locator(".panel").waitFor({ state: "detached" });
  await page.mouse.move(...(await spot(page, "slices", 0, 702)));
  await page.keyboard.press("m");
  await press(page, "M1 40.0 ms");
  await page.getByLabel("Mark's name").fill("bind");
  await page.reload();
  await see(page, ".marks", /bind 40\.0 msM2 (299|300|301) ms after bind/);
});

pageTest("close marks, and one at the edge, can all be read", async (page) => {
  await openTimeline(page);
  for (const [at, ms] of [500, 505, 510, 995].entries()) {
    await page.mouse.move(...(await spot(page, "slices", 0, ms)));
    await page.keyboard.press("m");
    await see(page, ".marks button", `M${at + 1}`);
  }
  const unreadable = await page.locator(".marks > div button").evaluateAll((labels) =>
    labels.flatMap((label) => {
      const { left, right, top, bottom } = label.getBoundingClientRect();
      const isSeen = (x: number) =>
        label.contains(document.elementFromPoint(x, (top + bottom) / 2));
      const isWhole =
        isSeen(left + 1) && isSeen(right - 1) && label.scrollWidth <= label.clientWidth;
      return isWhole ? [] : label.textContent;
    }),
  );
  assert.deepEqual(unreadable, []);
});

pageTest("panes resize, and none can squeeze out the tracks", async (page) => {
  await page.setViewportSize({ width: 900, height: 600 });
  await openTimeline(page, "&logs=1&range=0_1000&tracks=0");
  const height = async (selector: string) =>
    (await page.locator(selector).boundingBox())?.height ?? 0;
  await page.locator(".label.cpu").hover();
  await press(page, "Pin CPU 0");
  assert.ok((await height(".tracks:not(.pinned)")) >= 120);

  const log = 'aside[aria-label="Log"]';
  const before = await height(log);
  await page.locator(`${log} .grip`).hover();
  await page.mouse.down();
  await page.mouse.move(450, 540);
  await page.mouse.up();
  assert.ok((await height(log)) < before - 50);
});

pageTest("zoomed out, a lane is as strong as it was busy", async (page) => {
  await page.goto(`${home}#recording=file2&view=timeline`);
  await page.locator('.tracks[aria-busy="false"] .label').first().waitFor();
  const [, y] = await spot(page, "slices", 0, 0);
  const [light = 0, heavy = 0] = await page
    .locator(".tracks canvas")
    .evaluate((canvas: HTMLCanvasElement, top) => {
      const row = top - canvas.getBoundingClientRect().top;
      const alpha = (across: number) =>
        canvas.getContext("2d")?.getImageData(canvas.width * across, row, 1, 1).data[3];
      return [alpha(0.25), alpha(0.75)];
    }, y);
  assert.ok(light > 0 && light < 90 && heavy > 220, `${light} and ${heavy}`);
});
