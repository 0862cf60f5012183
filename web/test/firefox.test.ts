/** The main walk through `sonde ui`, in a second browser. */
import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { pageTest, pointAtBox, press, see, startUi, writeRecordings } from "./support";

writeRecordings();
const home = await startUi("scrolling.pftrace", "game.data", "game-slower.data");

function follow(page: Page, name: string): Promise<void> {
  return page.getByRole("link", { name, exact: true }).first().click();
}

async function walk(page: Page): Promise<void> {
  await page.goto(home);
  await follow(page, "scrolling.pftrace");
  await see(page, ".findings details", /1 late frame.*bindRow/);
  await follow(page, "Show on the timeline");
  await see(page, ".panel", /selected.*bindRow/);
  await press(page, "Critical path");
  await see(page, ".panel tr", "RunningMain thread 100");

  await page.locator('.tracks[aria-busy="false"]').waitFor();
  const label = await page.locator(".label.slices").first().boundingBox();
  assert.ok(label);
  await page.mouse.click(800, label.y + 44);
  await see(page, ".panel h2", "bindRow");
  await page.keyboard.press("m");
  await see(page, ".marks", "40.0 ms");

  await follow(page, "Frames");
  await see(page, "aside h2", "Frame 504");
  await follow(page, "Flame graph");
  await pointAtBox(page, 1, 0.5);
  await see(page, ".tooltip", /^main/);
  await follow(page, "SQL");
  await page.getByLabel("SQL", { exact: true }).pressSequentially("select max(dur) from slice");
  await page.keyboard.press("ControlOrMeta+Enter");
  await see(page, ".virtual td", "48000000");

  await follow(page, "Compare");
  await page.getByLabel("Before").selectOption("file2");
  await page.getByLabel("After").selectOption("file3");
  await see(page, ".sections tr", /^50\.0 ms400 ms.*update/);
}

pageTest("from the library through each view to a comparison", walk, "firefox");
