/** `sonde ui`: the library, and each view of a recording. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { pageTest, pointAtBox, press, SONDE, see, startServer, writeRecordings } from "./support";

writeRecordings();
const files = ["scrolling.pftrace", "game.data", "game-slower.data", "heaps.pftrace"];
const home = (await startServer(SONDE, ["ui", "--no-browser", ...files])).split("#")[0] ?? "";
const ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) ";

async function downloaded(page: Page, link: string): Promise<Buffer> {
  const started = page.waitForEvent("download");
  await page.getByRole("link", { name: link }).click();
  return readFileSync(await (await started).path());
}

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

pageTest(
  "a dropped file is imported, and can be renamed, found, saved and deleted",
  async (page) => {
    await page.goto(home);
    await see(page, ".library", "scrolling.pftrace");
    const dataTransfer = await page.evaluateHandle(() => {
      const transfer = new DataTransfer();
      transfer.items.add(new File(["main;work 3\n"], "dropped.folded"));
      return transfer;
    });
    await page.dispatchEvent("main", "drop", { dataTransfer });
    await see(page, ".recording-bar h1", "dropped.folded");

    await page.keyboard.press("l");
    await press(page, "Rename");
    await page.getByLabel("New name").fill("<b>kept</b>");
    await page.keyboard.press("Enter");
    await see(page, ".library", "<b>kept</b>");
    await page.getByLabel("Search recordings").fill("KEPT");
    await page.getByText("scrolling.pftrace").waitFor({ state: "detached" });
    assert.equal(String(await downloaded(page, "Download")), "main;work 3\n");
    await press(page, "Delete");
    await press(page, "Delete for good");
    await see(page, ".empty", "No recording matches");
  },
);

pageTest("a recording that is not there says so", async (page, errors) => {
  await page.goto(`${home}#recording=0badf00d`);
  await see(page, ".notice.error", "0badf00d");
  assert.match(errors.pop() ?? "", /404/);
});

pageTest("keys reach each view, Back returns, and only the server is asked", async (page) => {
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(`${home}#recording=file1`);
  await see(page, ".sections", "Perfetto trace");
  const tabs = await page.locator(".tabs a").allTextContents();
  for (const [index, tab] of tabs.entries()) {
    await page.keyboard.press(String(index + 1));
    await see(page, '.tabs [aria-current="true"]', tab);
    await page.locator(".loading").waitFor({ state: "detached" });
  }
  await page.goBack();
  await see(page, '.tabs [aria-current="true"]', tabs.at(-2) ?? "");
  assert.deepEqual(
    requests.filter((url) => !url.startsWith(home)),
    [],
  );
});

pageTest("timeline: a click selects, F zooms to it, and reload keeps both", async (page) => {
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

pageTest("timeline: keys and the wheel zoom and pan", async (page) => {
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

pageTest("timeline: a search finds a slice, whose flow opens another process", async (page) => {
  await openTimeline(page);
  await page.keyboard.press("/");
  await page.keyboard.type("binder transaction\n");
  await see(page, "output", "1 of 1");
  await press(page, "binder reply");
  await see(page, ".panel", "Processsystem_server 200");
  await see(page, '.heading[aria-expanded="true"]', "system_server");
});

pageTest("timeline: a pinned track stays when its group is closed", async (page) => {
  await openTimeline(page);
  await page.locator(".label.counter").hover();
  await press(page, "Pin queue");
  await press(page, "com.example 100");
  await page.locator(".label.actual").waitFor({ state: "detached" });
  await page.reload();
  await see(page, ".tracks.pinned", "queue");
});

pageTest("timeline: a range has totals and a flame graph", async (page) => {
  await openTimeline(page);
  await page.mouse.move(...(await spot(page, "samples", 0, 380)));
  await page.mouse.down();
  await page.mouse.move(...(await spot(page, "slices", 1, 480)), { steps: 3 });
  await page.mouse.up();
  await see(page, ".panel tr", /^bindRow40\.0 ms1/);
  await page.locator(".panel").getByText("Flame graph").click();
  await see(page, ".hot tr", /^46\.0 ms100\.0%.*bind_row/);
});

pageTest("flame graph: boxes and folded stacks", async (page) => {
  await page.goto(`${home}#recording=file2&view=flame`);
  await pointAtBox(page, 2, 0.3);
  await see(page, ".tooltip", /^update/);
  assert.match(String(await downloaded(page, "Folded stacks")), /^main;update 50000000$/m);
});

pageTest("a finding leads to its place on the timeline, and to its evidence", async (page) => {
  await page.goto(`${home}#recording=file1`);
  await see(page, ".findings details", /1 late frame.*bindRow/);
  await see(page, ".untested", /^Not tested.*Was a core slow or capped\?Record linux\.ftrace/);
  await page.getByRole("link", { name: "Show on the timeline" }).click();
  await see(page, ".panel", /^48\.0 ms selected.*bindRow/);
  await press(page, "Causes");
  await see(page, ".panel .budget", "bindRow");
  await page.goto(`${home}#recording=file1`);
  await page.getByRole("link", { name: "Evidence" }).click();
  await page.getByRole("button", { name: "Run" }).click();
  await see(page, ".virtual td", "bindRow");
});

pageTest("frames: the worst comes first with its budget, and keys pick another", async (page) => {
  await page.goto(`${home}#recording=file1&view=frames`);
  await see(page, "output", "10 frames, 1 late");
  await see(page, "aside", /^Frame 504 took 48\.0 ms and was late.*UI work46\.0 ms/);
  assert.equal(await page.locator("aside .budget-bar > span").count(), 2);
  await page.keyboard.press("ArrowDown");
  await see(page, "aside h2", "Frame 500 took 8.00 ms and was on time");
  await page.locator(".frame-chart canvas").click({ position: { x: 56 + 9.4 * 28, y: 150 } });
  await see(page, "aside h2", "Frame 509");
});

pageTest("a native heap has measures and dumps", async (page) => {
  await page.goto(`${home}#recording=file4&view=flame`);
  await see(page, ".hot tr", /^1\.95 KiB80\.0%.*leak/);
  await page.getByLabel("Dump").selectOption({ index: 0 });
  await see(page, ".hot tr", /^1,?000 B100\.0%.*load/);
  await page.getByLabel("Dump").selectOption({ index: 1 });
  await page.getByLabel("Measure").selectOption("total-count");
  await see(page, ".hot tr", /^1033\.3%.*load/);
});

pageTest("a Java class shows what it retains, and the path from a root", async (page) => {
  await page.goto(`${home}#recording=file4&view=classes`);
  await see(page, ".virtual tr", /^924 B24 B01com\.example\.Cache$/);
  await page.getByLabel("Search classes").fill("picture");
  await see(page, "aside", /2 objects, retaining 900 B.*com\.example\.App.*cache.*Cache/);
});

pageTest("two recordings are compared, as changes and as a graph", async (page) => {
  await page.goto(`${home}#recording=file3`);
  await page.getByRole("link", { name: "Compare with…" }).click();
  await see(page, ".empty", "Choose two recordings");
  await page.getByLabel("Before").selectOption("file2");
  await see(page, ".sections tr", /^50\.0 ms400 ms.*worseupdate/);
  await press(page, "Flame graph");
  await pointAtBox(page, 2, 0.3);
  await see(page, ".tooltip", /^update.*Before70\.0 msAfter420 msChange\+350 ms/);
});

async function runSql(page: Page, sql: string): Promise<void> {
  await page.getByLabel("SQL", { exact: true }).press("ControlOrMeta+a");
  await page.keyboard.insertText(sql);
  await page.keyboard.press("ControlOrMeta+Enter");
}

pageTest("SQL: completion, pages, CSV, errors, cancel and history", async (page) => {
  await page.goto(`${home}#recording=file1&view=sql`);
  await page.waitForLoadState("networkidle");
  await page.getByLabel("SQL", { exact: true }).pressSequentially("select * from thread_sta");
  await see(page, ".cm-tooltip-autocomplete", "thread_state");

  await runSql(page, `${ENDLESS}select i from n limit 5001`);
  await see(page, "output", "Rows 1 to 5,000");
  await press(page, "Next");
  await see(page, ".virtual td", /^5001$/);
  assert.equal(
    String(await downloaded(page, "Download CSV"))
      .trim()
      .split("\n").length,
    5002,
  );

  await runSql(page, "select * from slices_typo");
  await see(page, ".notice.error", "slices_typo");
  await runSql(page, `${ENDLESS}select count(*) from n`);
  await press(page, "Cancel");
  await see(page, ".notice.error", "cancelled");
  await page.getByLabel("History").selectOption({ index: 3 });
  await see(page, "output", "Rows 1 to 5,000");
});

pageTest("SQL: every example runs", async (page) => {
  await page.goto(`${home}#recording=file1&view=sql`);
  await see(page, ".empty", "Ask this recording");
  const examples = page.getByLabel("Examples");
  for (const label of (await examples.locator("option").allTextContents()).slice(1)) {
    const answered = page.waitForResponse(/\/query\?/);
    await examples.selectOption({ label });
    assert.equal((await (await answered).json()).error, undefined, label);
  }
});

pageTest("Perfetto UI is given an address on this machine", async (page) => {
  // The real one would be fetched from the network.
  await page.addInitScript(() => {
    window.open = (url) => {
      document.body.dataset.opened = String(url);
      return null;
    };
  });
  await page.goto(`${home}#recording=file1`);
  await press(page, "Open in Perfetto UI");
  const opened = await page.locator("body[data-opened]").getAttribute("data-opened");
  assert.match(decodeURIComponent(opened ?? ""), /http:\/\/127\.0\.0\.1:\d+\//);
});
