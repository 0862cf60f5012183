/** What the browser tests share: the program, a folder, and a page that must log no error. */
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { type Browser, chromium, firefox, type Page } from "playwright-core";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const E2E = join(ROOT, "tests", "e2e");
export const SONDE = resolve(ROOT, process.env.SONDE ?? join("build", "sonde"));
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

export const folder = mkdtempSync(join(tmpdir(), "sonde-web-"));
export const env: NodeJS.ProcessEnv = { ...process.env, SONDE_HOME: join(folder, "home") };

const cleanups: (() => unknown)[] = [() => rmSync(folder, { recursive: true })];
after(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
});

export function sonde(...args: string[]): string {
  return execFileSync(SONDE, args, { cwd: folder, env, encoding: "utf8", stdio: "pipe" });
}

/** Writes the recordings of tests/e2e/support/view_recordings.py into the folder. */
export function writeRecordings(): void {
  execFileSync("python3", ["-m", "support.view_recordings", folder], { cwd: E2E });
}

/** Runs a server until the tests end. Returns the first line that it prints. */
export async function startServer(program: string, args: string[]): Promise<string> {
  const child = spawn(program, args, { cwd: folder, env, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  cleanups.push(async () => {
    child.kill("SIGTERM");
    assert.deepEqual(await exited, [0, null]);
  });
  for await (const line of createInterface(child.stdout)) return line;
  throw new Error(`${program} printed nothing`);
}

/** The address of the web app, with these files open. */
export async function startUi(...files: string[]): Promise<string> {
  return (await startServer(SONDE, ["ui", "--no-browser", ...files])).split("#")[0] ?? "";
}

/** The program that an environment variable names, or else the first of these that is installed. */
function findBrowser(variable: string, names: string[], onMac: string): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = [
    process.env[variable] ?? "",
    ...names.flatMap((name) => folders.map((each) => join(each, name))),
    `/Applications/${onMac}`,
  ].find(existsSync);
  assert.ok(found, `Install ${names[0]}, or name the program with ${variable}.`);
  return found;
}

const LAUNCHERS = {
  chromium: () => {
    const names = ["chromium", "chromium-browser", "google-chrome"];
    const executablePath = findBrowser(
      "CHROMIUM",
      names,
      "Google Chrome.app/Contents/MacOS/Google Chrome",
    );
    return chromium.launch({ executablePath, args: ["--disable-gpu"] });
  },
  firefox: () => {
    const executablePath = findBrowser(
      "FIREFOX",
      ["firefox-esr", "firefox"],
      "Firefox.app/Contents/MacOS/firefox",
    );
    return firefox.launch({ executablePath, channel: "moz-firefox" });
  },
};

const browsers = new Map<string, Browser>();

/** A test with a fresh page at laptop size. Any error in its console fails it. */
export function pageTest(
  name: string,
  body: (page: Page, errors: string[]) => Promise<void>,
  engine: keyof typeof LAUNCHERS = "chromium",
) {
  test(name, async () => {
    const browser = browsers.get(engine) ?? (await LAUNCHERS[engine]());
    if (!browsers.has(engine)) cleanups.push(() => browser.close());
    browsers.set(engine, browser);
    const page = await browser.newPage({ viewport: { width: 1366, height: 800 } });
    const errors: string[] = [];
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(String(error)));
    try {
      await body(page, errors);
      assert.equal(await page.evaluate(() => "injected" in window), false);
      assert.deepEqual(errors, []);
    } finally {
      await page.close();
    }
  });
}

/** Waits until an element that `selector` finds holds `text`. */
export async function see(page: Page, selector: string, text: string | RegExp): Promise<void> {
  await page.locator(selector).filter({ hasText: text }).first().waitFor();
}

export function press(page: Page, name: string): Promise<void> {
  return page.getByRole("button", { name, exact: true }).first().click();
}

/** What the link or button with this text saves. */
export async function downloaded(page: Page, label: string) {
  const started = page.waitForEvent("download");
  await page.getByText(label, { exact: true }).click();
  const file = await started;
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
}

/** Moves the pointer to a row of the flame graph, at a fraction of its width. */
export async function pointAtBox(page: Page, depth: number, across: number): Promise<void> {
  const canvas = page.locator(".icicle canvas");
  await canvas.scrollIntoViewIfNeeded();
  const frame = await canvas.boundingBox();
  assert.ok(frame);
  await page.mouse.move(frame.x + frame.width * across, frame.y + depth * 18 + 9);
}
