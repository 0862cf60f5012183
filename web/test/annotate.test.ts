/** A function's source and instructions, in the flame page and in the web app. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { E2E, folder, pageTest, see, sonde, startUi } from "./support";

execFileSync("python3", ["-m", "support.unity", folder], { cwd: E2E });
const GIVEN = ["symbols.zip", "game.apk", "il2cppOutput"].flatMap((path) => ["--symdir", path]);

async function seeHotLine(page: Page): Promise<void> {
  await see(
    page,
    ".annotated .hottest",
    /^70\.0%70\.0%.*10 *score = score \/ Enemy_Boss\.health;$/,
  );
  await see(page, ".annotated .hottest", /^70\.0%70\.0%.*sdiv w.*Player\.cs:10$/);
}

async function openSource(page: Page, name: string): Promise<void> {
  await page.locator(".hot tr", { hasText: name }).hover();
  await page.getByLabel(`Source of ${name}`).click();
}

pageTest("the page shows the functions that it was given", async (page) => {
  sonde("flame", "unity.data", ...GIVEN, "--annotate", "Player.*", "--source", "project");
  await page.goto(pathToFileURL(join(folder, "flame.html")).href);
  await see(page, ".notice", "This page holds source code from 1 file.");
  assert.equal(await page.getByLabel("Source of GC_mark_from").count(), 0);
  await openSource(page, "Player.Update");
  await seeHotLine(page);
  await see(page, ".annotated .text", /<<Think>d__1\.MoveNext>/);
  await see(page, ".annotated .text", /<\/script><b>/);
  await page.reload();
  await seeHotLine(page);
  await page.getByRole("button", { name: "Close" }).click();
  await page.locator(".annotated").waitFor({ state: "detached" });
});

pageTest("the web app finds lines when asked, and says what it lacks", async (page) => {
  const address = await startUi("unity.data", ...GIVEN, "--source", "project");
  await page.goto(`${address}#recording=file1&view=flame`);
  await openSource(page, "Player.Update");
  await seeHotLine(page);
  await openSource(page, "GC_mark_from");
  await see(page, ".annotated p", "No source text: it is in no --source folder.");
});
