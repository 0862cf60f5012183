/** The dashboard where it could mislead, and on small screens. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { env, folder, pageTest, press, SONDE, see, sonde, startServer } from "./support";

const [READER, WRITER] = ["a-token-for-reading", "a-token-for-writing"];
const BLAMED = "com.example.feed.FeedAdapter.onBindViewHolder";
const TEMPLATE = `draw<${"std::vector<int>, ".repeat(30)}int>`;
const NIGHTS = 60;
const MS = 1e6;

Object.assign(env, { SONDE_TREND_READ_TOKEN: READER, SONDE_TREND_WRITE_TOKEN: WRITER });
const url = await startServer(SONDE, ["trend", "serve", "--db", "perf.db", "--port", "0"]);

/** Regressions at the nights 10, 14 and 18, and a new function in the last four. */
for (let night = 1; night <= NIGHTS; night++) {
  const bind = 20 * MS * 2 ** [10, 14, 18].filter((from) => night >= from).length;
  const own = {
    [BLAMED]: bind,
    [TEMPLATE]: 30 * MS,
    ...(night > NIGHTS - 4 && { inflate: 90 * MS }),
  };
  const all = Object.values(own).reduce((a, b) => a + b);
  const figures = [
    { kind: "cpu", name: "all threads", unit: "ns", value: all },
    { kind: "memory", name: "peak RSS", unit: "bytes", value: 2e8 + night * 1e4 },
    ...Object.entries(own).map(([name, value]) => ({
      kind: "function_self",
      name,
      unit: "ns",
      value,
    })),
  ];
  const functions = Object.keys(own);
  const nodes = Object.values(own).map((weight, fn) => [-1, fn, weight]);
  const run = {
    series: "scroll",
    labels: { device: "pixel8" },
    scope: "app",
    app: "com.example.feed",
    commit: `${night}`.padStart(2, "0").padEnd(40, "abc"),
    time: `${1767225600 + night * 86400}`,
    figures,
    stacks: { measure: "CPU time", unit: "ns", functions, origins: [], nodes },
  };
  const headers = { Authorization: `Bearer ${WRITER}` };
  const answer = await fetch(`${url}api/v1/runs`, {
    method: "POST",
    headers,
    body: JSON.stringify(run),
  });
  assert.equal(answer.status, 200, await answer.text());
}

function openFile(page: Page, address = "", ...options: string[]) {
  sonde("trend", "serve", "--db", "perf.db", "-o", "trends.html", ...options);
  return page.goto(pathToFileURL(join(folder, "trends.html")).href + address);
}

function boxesOf(page: Page, selector: string): Promise<DOMRect[]> {
  return page
    .locator(selector)
    .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON()));
}

pageTest("a wrong token is named, and one can sign out", async (page, errors) => {
  await page.goto(url);
  const signIn = async (token: string) => {
    await page.getByLabel("Token").fill(token);
    await press(page, "Sign in");
  };
  await signIn("not-the-right-token");
  await see(page, "[role=alert]", "does not know that token");
  await signIn(READER);
  await see(page, "main header", "com.example.feed");
  await press(page, "Sign out");
  await page.getByLabel("Token").waitFor();
  assert.equal(await page.evaluate(() => localStorage.length), 0);
  assert.deepEqual(
    errors.splice(0).filter((error) => !error.includes("401")),
    [],
  );
});

pageTest("a drift blames no commit, and its series' whole name is shown", async (page) => {
  const name = "com.example.benchmark.StartupBenchmark.coldStart";
  const database = ["--db", "drift.db"];
  for (let night = 1; night <= 16; night++) {
    const value = ["startup", "load", "delay"].flatMap((figure) => [
      "--value",
      `${figure}=${100 + 5 * night}ms`,
    ]);
    sonde("trend", "add", ...database, "--series", name, "--commit", `c${night}`, ...value);
  }
  sonde("trend", "serve", ...database, "-o", "drift.html");
  await page.goto(pathToFileURL(join(folder, "drift.html")).href);
  await see(page, ".changes tbody tr", "A drift around");
  await see(page, ".chart .mark text", /^drift \+/);
  await press(page, "and 1 more");
  assert.equal(await page.locator(".changes .move").count(), 3);
  const label = page.locator("nav").getByText(name);
  assert.ok(await label.evaluate((each) => each.scrollWidth <= each.clientWidth));
});

pageTest("an unknown series is not swapped for another", async (page) => {
  await openFile(page, "#series=99");
  await see(page, "main", "There is no such series");
  assert.equal(await page.locator(".chart").count(), 0);
});

pageTest("a change that is older than the file says so", async (page) => {
  await openFile(page, "", "--last", "20");
  await page.locator(".icicle canvas").waitFor();
  await page.locator(".changes tr", { hasText: "..10abc" }).getByRole("button").first().click();
  await see(page, ".notice", "older than the 20 runs in this file");
  await see(page, ".notice", "no call stacks");
  assert.equal(await page.locator(".icicle").count(), 0);
});

pageTest(
  "a new hot function leads the movers, and a steady one is not among them",
  async (page) => {
    await openFile(page);
    await see(page, ".movers tbody tr:first-child", /^inflate.*\+90\.0 ms$/);
    assert.equal(await page.locator(".movers tr", { hasText: BLAMED }).count(), 0);
    await page.getByLabel("Search figures").fill(BLAMED);
    await see(page, ".movers tr", /0%$/);
  },
);

for (const width of [1366, 900, 390]) {
  pageTest(
    `at ${width} px names can be read, and nothing overprints or overflows`,
    async (page) => {
      await page.setViewportSize({ width, height: 800 });
      await openFile(page);
      await page.locator(".icicle canvas").waitFor();
      await page.getByLabel("Search figures").fill(BLAMED);
      for (const table of [".causes", ".movers", ".functions"]) {
        const name = await page
          .locator(`${table} .clip`, { hasText: BLAMED })
          .first()
          .boundingBox();
        assert.ok((name?.width ?? 0) > 220, table);
      }
      const cell = page.locator(".functions td", { hasText: TEMPLATE });
      assert.ok(await cell.evaluate((each) => each.scrollWidth <= each.clientWidth));
      const labels = await boxesOf(page, ".chart text");
      const overlaps = (a: DOMRect, b: DOMRect) =>
        a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
      assert.ok(labels.length > 5);
      assert.deepEqual(
        labels.filter((a) => labels.some((b) => overlaps(a, b))),
        [],
      );
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
    },
  );
}
