/** `sonde ui`: recording on this machine, and on a stand-in device behind a private adb server. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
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

pageTest("the form remembers its device", async (page) => {
  await openForm(page, "This machine");
  await page.getByRole("link", { name: "Compare" }).click();
  await page.reload();
  await page.getByRole("link", { name: "Record", exact: true }).click();
  assert.equal(await page.getByLabel("Device").inputValue(), "host");
});

if (canProfile) {
  pageTest(
    "a command is profiled until Stop, across a reload, and opens by itself",
    async (page) => {
      await openForm(page, "This machine");
      // The file tells that the command has had time to be sampled.
      const warmUp = "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done; echo >warm";
      await fillIn(page, {
        Command: `sh -c '${warmUp}; ${BUSY}'`,
        Duration: "",
        Name: "busy shell",
      });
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

/** Starts to record a command that runs until the result is called. */
async function startWaiting(
  page: Page,
  name: string,
  { kind = "Native heap", status = 0 } = {},
): Promise<() => void> {
  const signal = join(folder, "finish");
  rmSync(signal, { force: true });
  await openForm(page, "This machine");
  await press(page, kind);
  const Command = `sh -c 'until [ -e finish ]; do sleep 0.05; done; exit ${status}'`;
  await fillIn(page, { Command, Name: name });
  assert.equal(await page.getByLabel("Duration", { exact: true }).inputValue(), "");
  await press(page, "Start recording");
  await see(page, ".form output", /^Recording: \d+\.\d s/);
  return () => writeFileSync(signal, "");
}

if (process.platform === "linux" && canProfile) {
  pageTest("the running entry opens as such, and again when it ends", async (page) => {
    const finish = await startWaiting(page, "opened early", { kind: "CPU profile" });
    await page.getByRole("link", { name: "Recordings" }).click();
    await page.getByRole("link", { name: "opened early" }).click();
    await see(page, ".notice", "still being recorded");
    await see(page, ".sections", "Format");
    assert.doesNotMatch(await page.locator("main").innerText(), /never finished/);
    finish();
    await page.getByText("still being recorded").waitFor({ state: "detached" });
  });
}

if (process.platform === "linux") {
  pageTest("the running entry can be renamed, but not deleted", async (page) => {
    const finish = await startWaiting(page, "running entry");
    await page.getByRole("link", { name: "Recordings" }).click();
    const row = page.locator(".library tr", { hasText: "running entry" });
    await row.getByText("(recording)").waitFor();
    assert.deepEqual(await row.getByRole("button").allTextContents(), ["Rename"]);
    await press(page, "Rename");
    // Slower than the recorder's status changes.
    await page.keyboard.type("typed", { delay: 250 });
    await page.keyboard.press("Enter");
    await page.getByRole("link", { name: "typed", exact: true }).waitFor();
    finish();
    await page.getByRole("link", { name: "Open it" }).click();
    await see(page, ".recording-bar h1", /^typed$/);
  });

  pageTest(
    "the end of a recording leaves another page open, and says how it went",
    async (page) => {
      const finish = await startWaiting(page, "in the background", { status: 3 });
      await page.getByRole("link", { name: "Compare" }).click();
      finish();
      await see(page, ".notice.recorder", /is finished.*the command exited with status 3/s);
      assert.match(page.url(), /#page=compare$/);
      await press(page, "Dismiss");
      await page.locator(".notice.recorder").waitFor({ state: "detached" });
    },
  );

  pageTest("a tab that was already open can stop the recording", async (page) => {
    const opened = page.waitForEvent("popup");
    await page.goto(home);
    await page.evaluate(() => void window.open(location.href));
    const other = await opened;
    await see(other, "h1", "Recordings");
    await startWaiting(page, "stopped elsewhere");
    await press(other, "Stop and keep");
    await see(page, ".recording-bar h1", "stopped elsewhere");
    await see(other, ".notice.recorder", "The recording is finished");
    await other.close();
  });

  pageTest("a failure is shown on whichever page is open", async (page) => {
    await openForm(page, "This machine");
    await press(page, "Native heap");
    // A static program cannot be profiled, which shows only at the end.
    const source = "#include <unistd.h>\nint main(void) { pause(); }";
    spawnSync("cc", ["-static", "-xc", "-", "-o", "static"], { cwd: folder, input: source });
    await fillIn(page, { Command: "./static", Duration: "" });
    await press(page, "Start recording");
    await see(page, ".form output", /^Recording/);
    await page.getByRole("link", { name: "Recordings" }).click();
    await press(page, "Stop and keep");
    await see(page, ".notice.recorder.error", "did not load the heap sampler");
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

pageTest("the form's user reaches the device", async (page) => {
  await openForm(page);
  await fillIn(page, { App: APP, User: "77", Duration: "1s" });
  await press(page, "Start recording");
  await see(page, ".notice.error", "the device has no user 77");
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
