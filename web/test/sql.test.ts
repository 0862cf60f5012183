/** The SQL view of `sonde ui`. */
import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { downloaded, pageTest, press, see, startUi, writeRecordings } from "./support";

writeRecordings();
const OTHERS = ["game.data", "game-slower.data", "busier.pftrace", "layers.pftrace"];
const home = await startUi("scrolling.pftrace", "heaps.pftrace", ...OTHERS);
const ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) ";

function editor(page: Page) {
  return page.getByLabel("SQL", { exact: true });
}

async function openSql(page: Page, id = "file1"): Promise<void> {
  const schema = page.waitForResponse(/\/schema/);
  await page.goto(`${home}#recording=${id}&view=sql`);
  await (await schema).finished();
}

async function runSql(page: Page, sql: string): Promise<void> {
  await editor(page).press("ControlOrMeta+a");
  await page.keyboard.insertText(sql);
  await page.keyboard.press("ControlOrMeta+Enter");
}

pageTest("completion, pages, CSV, errors, cancel and history", async (page) => {
  await openSql(page);
  await editor(page).pressSequentially("select * from thread_sta");
  await see(page, ".cm-tooltip-autocomplete", "thread_state");

  await runSql(page, `${ENDLESS}select i from n limit 5001`);
  await see(page, "output", "Rows 1 to 5,000");
  await press(page, "Next");
  await see(page, ".virtual td", /^5001$/);
  assert.equal((await downloaded(page, "Download CSV")).text.trim().split("\n").length, 5002);

  await runSql(page, "select * from slices_typo");
  await see(page, ".notice.error", "slices_typo");
  await runSql(page, `${ENDLESS}select count(*) from n`);
  await press(page, "Cancel");
  await see(page, ".notice.error", "cancelled");
  await page.getByLabel("History").selectOption({ index: 3 });
  await see(page, "output", "Rows 1 to 5,000");
});

pageTest("every example runs", async (page) => {
  await page.goto(`${home}#recording=file1&view=sql`);
  await see(page, ".empty", "Ask this recording");
  const examples = page.getByLabel("Examples");
  for (const label of (await examples.locator("option").allTextContents()).slice(1)) {
    const answered = page.waitForResponse(/\/query\?/);
    await examples.selectOption({ label });
    assert.equal((await (await answered).json()).error, undefined, label);
  }
});

pageTest("Tab completes columns and modules, and Enter makes a new line", async (page) => {
  await openSql(page);
  const offer = async (typed: string, word: string) => {
    await editor(page).pressSequentially(typed);
    // The offer for an earlier letter stays on show, disabled, until the next is ready.
    const ready = ".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)";
    await see(page, `${ready} [aria-selected="true"]`, word);
    // The editor ignores keys for a moment after it has made an offer.
    await page.waitForTimeout(200);
  };
  await offer("include perfetto module android.startup.ti", "android.startup.time_to_display");
  await page.keyboard.press("Tab");
  await offer("; select 1 from sched t where t.end_", "end_state");
  await page.keyboard.press("Tab");
  await offer(" or prio", "prio");
  await page.keyboard.press("Enter");
  assert.deepEqual(await page.locator(".cm-line").allTextContents(), [
    "include perfetto module android.startup.time_to_display; select 1 from sched t where t.end_state or prio",
    "",
  ]);
});

pageTest("Run takes the selection, and neither a view nor a reload loses work", async (page) => {
  await openSql(page);
  await editor(page).focus();
  await page.keyboard.insertText("select 'first'\nselect 'second'");
  await page.keyboard.press("Shift+Home");
  await page.getByRole("button", { name: "Run" }).click();
  await see(page, ".virtual td", "second");

  await page.getByRole("link", { name: "Recordings" }).click();
  await page.getByRole("link", { name: "scrolling.pftrace" }).click();
  await page.getByRole("link", { name: "SQL" }).click();
  for (const step of [async () => {}, () => page.reload()]) {
    await step();
    await see(page, ".cm-content", "select 'first'select 'second'");
    await see(page, ".virtual td", "second");
  }

  await page.getByRole("link", { name: "Summary" }).click();
  await page.getByRole("link", { name: "Evidence" }).click();
  await see(page, ".virtual td", "bindRow");
  await see(page, "select", "select 'first' select 'second'");
});

pageTest("Back shows a query with its own result, and never repeats a change", async (page) => {
  await openSql(page);
  await runSql(page, "create table t as select 'made' as word");
  await see(page, ".empty", "Done");
  await runSql(page, "select word from t");
  await see(page, ".virtual td", "made");
  await runSql(page, "select 'later'");
  await see(page, ".virtual td", "later");
  await page.goBack();
  await see(page, ".cm-content", "select word from t");
  await see(page, ".virtual td", "made");
  await page.reload();
  await see(page, ".virtual td", "made");
  await page.goBack();
  await see(page, ".empty", "Not run");
});

pageTest("a duplicated tab has a result of its own", async (page) => {
  await openSql(page);
  await runSql(page, `${ENDLESS}select i from n limit 5001`);
  await see(page, "output", "Rows 1 to 5,000");
  // Like duplicating, opening a window copies the tab's storage.
  const opened = page.waitForEvent("popup");
  await page.evaluate(() => void open(location.href));
  const copy = await opened;
  await runSql(copy, `${ENDLESS}select -i from n limit 5001`);
  await see(copy, ".virtual td", "-1");
  await press(page, "Next");
  await see(page, ".virtual td", /^5001$/);
});

pageTest("a download that fails says why", async (page, errors) => {
  await openSql(page);
  await runSql(page, `${ENDLESS}select iif(i > 9000, json('{'), i) from n`);
  await page.getByRole("link", { name: "Download CSV" }).click();
  await see(page, ".notice.error", "malformed JSON");
  assert.match(errors.pop() ?? "", /status of 4/);
});

pageTest("rows with times lead to the timeline, and become a track", async (page) => {
  await openSql(page);
  await runSql(page, "select ts, dur, name from slice where name = 'bindRow'");
  await page.getByRole("link", { name: "1402000000" }).click();
  await see(page, ".panel h2", "40.0 ms selected");
  await page.goBack();
  await press(page, "Show as a track");
  await see(page, ".pinned .label", "select ts, dur, name");
  await page.locator(".pinned canvas").click({ position: { x: 550, y: 10 } });
  await see(page, ".panel", /^bindRow.*ts1402000000/);
});

async function addAsTrack(page: Page, sql: string): Promise<void> {
  await page.getByRole("link", { name: "SQL" }).click();
  const answered = page.waitForResponse((reply) => reply.request().postData() === sql);
  await runSql(page, sql);
  await answered;
  await press(page, "Show as a track");
  await page.locator(".pinned .label").first().waitFor();
}

function addedTracks(page: Page): Promise<string[]> {
  return page.locator(".pinned .label .clip").allInnerTexts();
}

pageTest("a track that the browser has no room for says so, and costs no other", async (page) => {
  await openSql(page);
  const small = "select ts from slice limit 1";
  const large = `${ENDLESS}select 1e9 + i as ts, 1 as dur, printf('%.600c', 'x') from n limit 5000`;
  await addAsTrack(page, small);
  await addAsTrack(page, large);
  await see(page, ".notice.error", "no room");
  await page.reload();
  await see(page, ".pinned .label", small);
  assert.deepEqual(await addedTracks(page), [small]);

  await addAsTrack(page, large);
  await see(page, ".notice.error", "no room");
  await page.locator(".pinned .label").last().hover();
  await press(page, `Remove ${large}`);
  await page.locator(".notice.error").waitFor({ state: "detached" });
});

pageTest("only the same query replaces a track", async (page) => {
  await openSql(page);
  const long = `select ts from slice where name != '${"x".repeat(200)}' limit`;
  for (const limit of [1, 2, 1]) await addAsTrack(page, `${long} ${limit}`);
  assert.deepEqual(await addedTracks(page), [`${long} 2`, `${long} 1`]);
});

pageTest("a row leads to its slice, or else to its track", async (page) => {
  const follow = async (sql: string) => {
    await page.goto(`${home}#${new URLSearchParams({ recording: "file1", view: "sql", sql })}`);
    await page.locator(".virtual td a").click();
  };
  const reply = "from slice where name = 'binder reply'";
  for (const columns of ["*", "id, ts, dur"]) {
    await follow(`select ${columns} ${reply}`);
    await see(page, ".panel", /^binder reply.*Processsystem_server 200/);
    await see(page, '.heading[aria-expanded="true"]', "system_server");
  }
  // The id is another slice's, as that of another table would be.
  await follow(`select 0 as id, ts, dur, track_id ${reply}`);
  await see(page, ".panel", / selected.*binder reply/);
});

pageTest("Back to a selection that was run shows it in its script", async (page) => {
  await openSql(page);
  await editor(page).focus();
  const script = ["select 'first';", "select 'second';"];
  for (const [at, line] of script.entries()) {
    await page.keyboard.insertText(at > 0 ? `\n${line}` : line);
    await page.keyboard.press("Shift+Home");
    await page.keyboard.press("ControlOrMeta+Enter");
    await see(page, ".virtual td", line.slice(8, -2));
    await page.keyboard.press("End");
  }
  await runSql(page, "select 'other'");
  await see(page, ".virtual td", "other");
  for (const word of ["second", "first"]) {
    await page.goBack();
    await see(page, ".virtual td", word);
    assert.deepEqual(await page.locator(".cm-line").allTextContents(), script);
  }
  const asked = page.waitForRequest(/\/query\?/);
  await page.keyboard.press("ControlOrMeta+Enter");
  assert.equal((await asked).postData(), script[0]);
});

pageTest("a table that went when its recording was closed is explained", async (page) => {
  await openSql(page, "file2");
  await runSql(page, "create table mine as select 1");
  await see(page, ".empty", "Done");
  await runSql(page, "select * from typo");
  await see(page, ".notice.error", "no such table");
  assert.doesNotMatch(await page.locator(".notice.error").innerText(), /is gone/);

  for (const at of OTHERS.keys()) await openSql(page, `file${at + 3}`);
  await openSql(page, "file2");
  await runSql(page, "select 'still works'");
  await see(page, ".virtual td", "still works");
  await runSql(page, "select * from mine");
  await see(page, ".notice.error", /no such table.*is gone, since Sonde ended this tab's/s);
});
