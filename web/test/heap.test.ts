/** `sonde ui` on an hprof: leaks, waste, and an object's contents. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { E2E, folder, pageTest, press, see, startUi } from "./support";

execFileSync("python3", ["-m", "support.heap_contents", join(folder, "app.hprof")], { cwd: E2E });
const home = await startUi("app.hprof");

pageTest("a leak shows its path, and the leaked object its fields", async (page) => {
  await page.goto(`${home}#recording=file1&view=summary`);
  await see(page, ".findings", /Leak: 1 Login.*login.*SUSPECT.*destroyed/);
  await page.goto(`${home}#recording=file1&view=classes`);
  await press(page, "Leaks");
  await page.locator(".heap-part tr", { hasText: "destroyed" }).getByRole("button").click();
  await see(page, "aside tr", /^password.*"hunter2 é€😀"$/);
  await press(page, "Close");
  await page.locator("aside").waitFor({ state: "detached" });
});

pageTest("a bitmap is shown as a picture", async (page) => {
  await page.goto(`${home}#recording=file1&view=classes&part=waste`);
  await page
    .locator("table", { hasText: "Equal bitmaps", has: page.locator("caption") })
    .getByRole("button")
    .click();
  const pixels = await page.locator("img.bitmap").evaluate(async (image: HTMLImageElement) => {
    await image.decode();
    const context = new OffscreenCanvas(4, 4).getContext("2d");
    context?.drawImage(image, 0, 0);
    return [...(context?.getImageData(0, 0, 2, 1).data ?? [])];
  });
  assert.deepEqual(pixels, [255, 0, 0, 128, 0, 0, 0, 0]);
});
