/** `sonde ui`: recording on this machine, and on a stand-in device behind a private adb server. */
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Page } from "playwright-core";
import {
  E2E,
  env,
  folder,
  pageTest,
  press,
  SONDE,
  see,
  startServer,
  writeRecordings,
} from "./support";

writeRecordings();
const standIn = [join(E2E, "support", "android_device"), "--trace", "scrolling.pftrace"];
Object.assign(env, JSON.parse(await startServer("python3", standIn)).env);
const home = await startServer(SONDE, ["ui", "--no-browser"]);

const APP = "com.example.app";
const BUSY = "while :; do :; done";
const canProfile =
  spawnSync(SONDE, ["cpu", "-o", "probe.data", "--no-summary", "--", "true"], { cwd: folder, env })
    .status === 0;

async function fillIn(page: Page, fields: Record<string, string>): Promise<void> {
  for (const [label, text] of Object.entries(fields)) {
    await page.getByLabel(label, { exact: true }).fill(text);
  }
}

async function openForm(page: Page, device?: string): Promise<void> {
  await page.goto(`${home}#page=record`);
  if (device) await page.getByLabel("Device").selectOption({ label: device });
}

pageTest("an empty library says what to do", async (page) => {
  await page.goto(home);
  await see(page, ".empty", "No recordings yet");
});

if (canProfile) {
  pageTest(
    "a command is profiled until Stop, across a reload, and opens by itself",
    async (page) => {
      await openForm(page, "This machine");
      // The file tells that the command has had time to be sampled.
      const warmUp = "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done; echo >warm";
      await fillIn(page, { Command: `${warmUp}; ${BUSY}`, Duration: "", Name: "busy shell" });
      await press(page, "Start recording");
      await see(page, ".top-bar", "● Recording");
      await page.reload();
      while (!existsSync(join(folder, "warm"))) await page.waitForTimeout(50);
      await press(page, "Stop and keep");
      await see(page, ".recording-bar h1", "busy shell");
      await page.getByRole("link", { name: "Flame graph" }).click();
      await see(page, ".threads", "sh");
    },
  );

  pageTest("a failure shows its explanation", async (page) => {
    await openForm(page, "This machine");
    await fillIn(page, { Process: "2147483646" });
    await press(page, "Start recording");
    await see(page, ".notice.error", "2147483646");
  });
} else {
  test.skip("this machine does not allow profiling");
}

if (process.platform === "linux") {
  pageTest("a command's heap is profiled on this machine", async (page) => {
    await openForm(page, "This machine");
    await press(page, "Native heap");
    await fillIn(page, { Command: "python3 -c 'bytearray(64 << 20)'", Duration: "" });
    await press(page, "Start recording");
    await page.getByRole("link", { name: "Flame graph" }).click();
    await press(page, "Total size");
    await see(page, ".hot tr", /^6\d\.\d MiB/);
  });
}

pageTest("a device is traced with a preset, and its frames are on the timeline", async (page) => {
  await openForm(page);
  await page.locator("#apps option").first().waitFor({ state: "attached" });
  await fillIn(page, { App: APP, Duration: "1s" });
  await press(page, "Start recording");
  await see(page, ".recording-bar h1", APP);
  await page.getByRole("link", { name: "Timeline", exact: true }).click();
  await page.locator(".label.actual").waitFor();
});

pageTest("a device's CPU profile opens", async (page) => {
  await openForm(page);
  await press(page, "CPU profile");
  await fillIn(page, { App: APP, Duration: "1s" });
  await press(page, "Start recording");
  await see(page, ".sections", "Hot functions");
});

pageTest("a mistake in a custom config is pointed out, and the config is kept", async (page) => {
  await openForm(page);
  await press(page, "Custom config");
  await fillIn(page, { Config: "buffers { size_kb: }" });
  await press(page, "Start recording");
  await see(page, ".notice.error", "1:20");
  await fillIn(page, {
    Config: 'buffers { size_kb: 1024 } data_sources { config { name: "linux.process_stats" } }',
    Duration: "1s",
  });
  await press(page, "Start recording");
  await see(page, ".recording-bar h1", "Whole system");
});
