/** The self-contained page of `sonde flame`. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import {
  downloaded,
  folder,
  pageTest,
  pointAtBox,
  press,
  see,
  sonde,
  writeRecordings,
} from "./support";

writeRecordings();

async function openFlame(page: Page, recording: string, ...options: string[]): Promise<void> {
  sonde("flame", recording, "-o", `${recording}.html`, ...options);
  await page.goto(pathToFileURL(join(folder, `${recording}.html`)).href);
  await page.locator(".icicle canvas").waitFor();
}

/** Red, green and blue in a row of the graph, at a fraction of its width. */
function colorAt(page: Page, depth: number, across: number): Promise<number[]> {
  return page.locator(".icicle canvas").evaluate(
    (canvas: HTMLCanvasElement, at) => {
      const pixel = canvas.getContext("2d")?.getImageData(canvas.width * at.x, at.y, 1, 1);
      return [...(pixel?.data.slice(0, 3) ?? [])];
    },
    { x: across, y: depth * 18 + 1 },
  );
}

pageTest("it loads nothing else, and a box tells its figures in real units", async (page) => {
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await openFlame(page, "game.data");
  await pointAtBox(page, 2, 0.3);
  await see(page, ".tooltip", /^update.*Total70\.0 ms · 70\.0%Self50\.0 ms · 50\.0%Samples70$/);
  await see(page, ".hot td", '</script><img src=x onerror="window.injected=1">&');
  assert.equal(requests.length, 1);
});

pageTest("a click zooms; breadcrumbs, reload, Back and Escape follow", async (page) => {
  await openFlame(page, "game.data");
  await pointAtBox(page, 3, 0.1);
  await page.mouse.down();
  await page.mouse.up();
  await page.reload();
  await see(page, ".crumbs", /^Allmainupdategame::walk$/);
  await pointAtBox(page, 5, 0.95);
  await see(page, ".tooltip", /^memcpy/);
  await page.locator(".crumbs").getByText("main").click();
  await see(page, ".crumbs", /^Allmain$/);
  await page.goBack();
  await see(page, ".crumbs", "game::walk");
  await page.keyboard.press("Escape");
  await see(page, ".crumbs", "Click a box");
});

pageTest("the keyboard moves and zooms", async (page) => {
  await openFlame(page, "game.data");
  await page.locator(".icicle canvas").focus();
  for (const [key, name] of [
    ["ArrowDown", /^main/],
    ["ArrowRight", /^__start_thread/],
    ["ArrowDown", /^draw/],
  ] as const) {
    await page.keyboard.press(key);
    await see(page, ".tooltip", name);
  }
  await page.keyboard.press("Enter");
  await see(page, ".crumbs", /^All__start_threaddraw$/);
});

pageTest("a search gives its share, of the thread that is picked", async (page) => {
  await openFlame(page, "game.data");
  await page.keyboard.press("/");
  await page.keyboard.type("MEMcpy");
  await see(page, ".matched", "30.0% matched · 30.0 ms");
  assert.equal(await page.locator(".hot tbody tr").count(), 1);
  await page.locator(".threads").getByText("RenderThread").click();
  await see(page, ".matched", "50.0% matched · 10.0 ms");
  await page.getByLabel("Process or thread").selectOption("p100");
  await see(page, ".matched", "30.0% matched");
});

pageTest("bottom-up starts at the functions that ran", async (page) => {
  await openFlame(page, "game.data");
  await press(page, "Bottom-up");
  await pointAtBox(page, 2, 0.75);
  await see(page, ".tooltip", /^draw.*Through this caller10\.0 ms/);
});

pageTest("a page states its filters", async (page) => {
  await openFlame(page, "game.data", "--comms", "Render*", "--end", "2s");
  await see(page, ".notice", "--comms Render* --end 2s");
});

pageTest("the table and folded stacks follow the thread and the zoom", async (page) => {
  await openFlame(page, "game.data");
  await page.locator(".threads").getByText("RenderThread").click();
  assert.deepEqual(await downloaded(page, "Folded stacks"), {
    name: "game.data.folded",
    text: "__start_thread;draw 10000000\n__start_thread;draw;memcpy 10000000\n",
  });
  await page.getByLabel("Process or thread").selectOption("");
  await see(page, ".hot tr", /^30\.0 ms.*memcpy/);
  await pointAtBox(page, 2, 0.3);
  await page.mouse.down();
  await page.mouse.up();
  await see(page, ".hot tr", /^20\.0 ms20\.0%.*memcpy/);
});

pageTest("a function's callers merge, and a library hides", async (page) => {
  await openFlame(page, "game.data");
  await page.locator(".hot tr", { hasText: "memcpy" }).hover();
  await press(page, "Focus on memcpy");
  await press(page, "Callers");
  await pointAtBox(page, 2, 0.9);
  await see(page, ".tooltip", /^draw.*Through this caller10\.0 ms · 10\.0%/);
  await press(page, "Focus: memcpy");

  await page.locator(".hot tr", { hasText: "memcpy" }).hover();
  await page
    .getByRole("button", { name: /^Hide .*libc\.so/ })
    .first()
    .click();
  await see(page, ".hot tr", /^20\.0 ms20\.0%20\.0 ms20\.0%draw/);
  await press(page, "Hidden: libc.so");
  await see(page, ".hot tr", "memcpy");
});

pageTest("Enter goes from match to match, however deep or narrow", async (page) => {
  const deep = Array.from({ length: 80 }, (_, depth) => `f${depth}`).join(";");
  writeFileSync(join(folder, "deep.folded"), `${deep};needle 500\nwide 10000\nrare;needle 1\n`);
  await openFlame(page, "deep.folded");
  await page.getByLabel("Search functions").fill("needle");
  await page.keyboard.press("Enter");
  await see(page, ".matched", "1 of 2");
  const [frame, box] = await Promise.all(
    [".icicle", ".outline"].map((each) => page.locator(each).boundingBox()),
  );
  assert.ok(frame && box && box.y >= frame.y && box.y < frame.y + frame.height);
  await press(page, "Next match");
  await see(page, ".crumbs", /^Allrare$/);
});

for (const colorScheme of ["light", "dark"] as const) {
  pageTest(`colour says whose code it is, in ${colorScheme}`, async (page) => {
    await page.emulateMedia({ colorScheme });
    await openFlame(page, "game.data");
    const boxes = [colorAt(page, 2, 0.5), colorAt(page, 2, 0.73), colorAt(page, 1, 0.95)];
    const colors = await Promise.all(boxes);
    const [red, green, blue] = [0, 1, 2];
    assert.deepEqual(
      colors.map((color) => color.indexOf(Math.max(...color))),
      [blue, green, red],
    );
    const kernel = await colorAt(page, 3, 0.73);
    assert.ok(Math.max(...kernel) - Math.min(...kernel) < 12);
    assert.equal(Math.min(...kernel) > 128, colorScheme === "light");
  });
}

pageTest("of 100,000 nodes, only those wide enough to see are drawn", async (page) => {
  const lines = Array.from({ length: 100_000 }, (_, i) => {
    const digits = [...String(i).padStart(5, "0")];
    return `${digits.map((digit, depth) => `level${depth}_${digit}`).join(";")} 1\n`;
  });
  writeFileSync(join(folder, "wide.folded"), lines.join(""));
  await page.addInitScript(() => {
    const { fillRect } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillRect = function (...box) {
      this.canvas.dataset.boxes = String(Number(this.canvas.dataset.boxes ?? 0) + 1);
      fillRect.apply(this, box);
    };
  });
  await openFlame(page, "wide.folded");
  await pointAtBox(page, 3, 0.5);
  await see(page, ".tooltip", /^level2_/);
  assert.ok(Number(await page.locator(".icicle canvas").getAttribute("data-boxes")) < 10_000);
  await page.getByLabel("Search functions").fill("level4_7");
  await see(page, ".matched", "10.0% matched");
});
