/** From twenty nights of a real program to the dashboard of `sonde trend serve`. */
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import {
  E2E,
  env,
  folder,
  pageTest,
  press,
  SONDE,
  see,
  sonde,
  startServer,
  writeRecordings,
} from "./support";

const NIGHTS = 20;
const SLOWER_FROM = 12;
const READER = "a-token-for-reading";

Object.assign(env, {
  SONDE_TREND_READ_TOKEN: READER,
  SONDE_TREND_WRITE_TOKEN: "a-token-for-writing",
  SONDE_TREND_TOKEN: "a-token-for-writing",
});
const url = await startServer(SONDE, ["trend", "serve", "--db", "perf.db", "--port", "0"]);

function add(series: string, commit: string, ...args: string[]): void {
  sonde("trend", "add", "--server", url, "--series", series, "--commit", commit, ...args);
}

/** False if this machine does not let Sonde sample. */
function profileNights(): boolean {
  const source = join(E2E, "..", "programs", "nightly.c");
  execFileSync("cc", ["-O1", "-fno-omit-frame-pointer", source, "-o", join(folder, "nightly")]);
  for (let night = 1; night <= NIGHTS; night++) {
    const layout = night < SLOWER_FROM ? "40" : "120";
    const args = ["cpu", "-o", "perf.data", "--", "./nightly", layout, "60"];
    const { status, stderr } = spawnSync(SONDE, args, { cwd: folder, env, encoding: "utf8" });
    if (status !== 0 && /no permission|has no perf_|needs Linux/.test(stderr)) return false;
    assert.equal(status, 0, stderr);
    add(
      "nightly",
      `c${night}`,
      "perf.data",
      "--label",
      "device=host",
      "--time",
      `2026-01-${10 + night}`,
    );
  }
  return true;
}

async function signIn(page: Page, errors: string[]): Promise<void> {
  await page.goto(url);
  await page.getByLabel("Token").fill(READER);
  assert.match(errors.splice(0).join(), /401/);
  await press(page, "Sign in");
}

async function seeTheRegression(page: Page): Promise<void> {
  await page.locator("nav a", { hasText: "nightly" }).click();
  await see(page, "nav a", /nightlyworse/);
  await see(page, ".changes tr", /regressionc11\.\.c12.*layout_text/);
  await see(page, ".chart .mark.regression", "c12 +");
  await see(page, ".movers tr", /layout_text.*\+\d+/);
  await see(page, ".hot tr", /layout_text/);
  await page.locator(".icicle canvas").waitFor();
}

function openSnapshot(page: Page) {
  sonde("trend", "serve", "--server", url, "-o", "trends.html");
  return page.goto(pathToFileURL(join(folder, "trends.html")).href);
}

writeRecordings();
const MARKUP = '</script><img src=x onerror="window.injected=1">';
for (const commit of ["a", "b", MARKUP]) add(MARKUP, commit, "game.data");

if (profileNights()) {
  test("check names the commit and the function", () => {
    const args = ["trend", "check", "--server", url, "--series", "nightly", "--format", "json"];
    const { status, stdout } = spawnSync(SONDE, args, { env, encoding: "utf8" });
    assert.equal(status, 3);
    const changes: { to: { commit: string }; explained_by: { name: string }[] }[] =
      JSON.parse(stdout).series[0].changes;
    const change = changes.find(({ to }) => to.commit === `c${SLOWER_FROM}`);
    assert.equal(change?.explained_by[0]?.name, "layout_text");
  });

  pageTest("the dashboard shows them, and compares any two points", async (page, errors) => {
    await signIn(page, errors);
    await seeTheRegression(page);
    for (const night of [17, 3])
      await page
        .locator(".chart circle")
        .nth(night - 1)
        .click();
    const chosen = page.locator("main > section > .toolbar option:checked");
    await chosen.filter({ hasText: /^c3 / }).waitFor({ state: "attached" });
    assert.deepEqual(await chosen.allTextContents(), ["c3 · 2026-01-13", "c17 · 2026-01-27"]);
  });

  pageTest("so does the file, which loads nothing", async (page) => {
    const requests: string[] = [];
    page.on("request", (request) => requests.push(request.url()));
    await openSnapshot(page);
    await seeTheRegression(page);
    assert.equal(requests.length, 1);
  });
} else {
  test("twenty nights of a real program", { skip: "this machine cannot sample" });
}

pageTest("names stay text", async (page) => {
  await openSnapshot(page);
  await see(page, "main h1", MARKUP);
  await see(page, ".hot td", MARKUP);
  await press(page, "Headline figures");
  await see(page, ".movers tbody", /^all threads/);
});
