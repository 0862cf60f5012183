/** `sonde ui` on recordings of a real program, which are made here. */
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { E2E, env, folder, pageTest, press, SONDE, see, sonde, startUi } from "./support";

const PROGRAMS = join(E2E, "..", "programs");

/** False if this machine forbids it. Any other failure is the test's. */
function record(...args: string[]): boolean {
  if (process.platform !== "linux") return false;
  const { status, stderr } = spawnSync(SONDE, args, { cwd: folder, env, encoding: "utf8" });
  if (/no permission|has no perf_|has no tracefs/.test(stderr)) return false;
  assert.equal(status, 0, stderr);
  return true;
}

function follow(page: Page, name: string): Promise<void> {
  return page.getByRole("link", { name, exact: true }).first().click();
}

if (process.platform === "linux") {
  const source = join(PROGRAMS, "relay.c");
  execFileSync("cc", ["-O1", "-g", "-pthread", source, "-o", "relay"], { cwd: folder });
}
const canTrace = record("record", "--host", "-o", "relay.pftrace", "--", "./relay", "200");
const canProfile = record("cpu", "-o", "relay.data", "--", "./relay", "200");
const home = await startUi("--source", PROGRAMS);

if (canTrace) {
  const id = sonde("import", "relay.pftrace").trim();
  const longestSleep =
    "select ts, dur, utid from sonde_thread_state join thread using (utid) " +
    "where name = 'relay' and state = 'S' order by dur desc limit 1";

  pageTest("a sleep that SQL found leads to the thread that ended it", async (page) => {
    await page.goto(
      `${home}#${new URLSearchParams({ recording: id, view: "sql", sql: longestSleep })}`,
    );
    await page.locator(".virtual td a").click();
    await see(page, ".panel", /selected.*Sleep/);
    await press(page, "Critical path");
    await see(page, ".panel tr", /Running.*grinder/);
    await follow(page, "SQL");
    await see(page, ".cm-content", "order by dur desc");
  });

  pageTest("the summary takes the command for the app, and finds its busy thread", async (page) => {
    await page.goto(`${home}#recording=${id}`);
    await see(page, ".app-choice", "Guessed: it was the recorder's target");
    await page.getByText("Where the app's CPU time went").click();
    await see(page, ".aside tr", /^\d{3} ms.*grinder/);
  });
} else {
  test.skip("this machine does not allow tracing");
}

if (canProfile) {
  pageTest("a hot function leads to its source", async (page) => {
    await page.goto(`${home}#recording=${sonde("import", "relay.data").trim()}&view=flame`);
    const hottest = page.locator(".hot tbody tr").first();
    await hottest.filter({ hasText: "grind" }).hover();
    await page
      .getByRole("button", { name: /^Source/ })
      .first()
      .click();
    await see(page, "tr", "step < 200000");
  });

  pageTest("each recording of an archive can be picked", async (page) => {
    sonde("export", "relay.data", "-o", "relay.folded");
    execFileSync("tar", ["czf", "both.tgz", "relay.data", "relay.folded"], { cwd: folder });
    await page.goto(`${home}#recording=${sonde("import", "both.tgz").trim()}`);
    await see(page, ".figures", "Formatperf.data");
    assert.equal(await page.locator(".notice").count(), 0);
    await page.getByLabel("Part").selectOption({ index: 1 });
    await see(page, ".figures", /FormatFolded/i);
    await follow(page, "Flame graph");
    await see(page, ".hot tr", "grind");
  });

  pageTest("a benchmark has diff's verdict, a flame graph and typical runs", async (page) => {
    sonde("bench", "--name", "twice", "--runs", "4", "--warmup", "0", "./relay 10", "./relay 80");
    await page.goto(home);
    await follow(page, "twice");
    await see(page, ".verdict h2.bad", sonde("diff", "twice").split("\n")[0] ?? "?");
    await press(page, "Flame graph");
    await see(page, ".hot tr", /\+.*grind/);
    await follow(page, "Open a typical run");
    await see(page, ".figures", "./relay 10");
    await follow(page, "All runs");
    await see(page, ".side", "After4 runs of ./relay 80");
  });
} else {
  test.skip("this machine does not allow profiling");
}
