/** `sonde ui`: the library, and each view of a recording. */
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  downloaded,
  folder,
  pageTest,
  pointAtBox,
  press,
  see,
  startUi,
  writeRecordings,
} from "./support";

writeRecordings();
writeFileSync(
  join(folder, "cut.pftrace"),
  readFileSync(join(folder, "heaps.pftrace")).subarray(0, -3),
);
const home = await startUi(
  "scrolling.pftrace",
  "game.data",
  "game-slower.data",
  "heaps.pftrace",
  "cut.pftrace",
  "layers.pftrace",
);

pageTest(
  "a dropped file is imported, and can be renamed, found, saved and deleted",
  async (page) => {
    await page.goto(home);
    await see(page, ".library", "scrolling.pftrace");
    const dataTransfer = await page.evaluateHandle(() => {
      const transfer = new DataTransfer();
      transfer.items.add(new File(["main;work 3\n"], "dropped.folded"));
      return transfer;
    });
    await page.dispatchEvent("main", "drop", { dataTransfer });
    await see(page, ".recording-bar h1", "dropped.folded");

    const names: (string | null)[] = [];
    page.on("request", (sent) => {
      if (sent.method() === "PATCH") names.push(new URL(sent.url()).searchParams.get("name"));
    });
    await page.keyboard.press("l");
    await press(page, "Rename");
    await page.getByLabel("New name").fill("unwanted");
    await page.keyboard.press("Escape");
    await page.getByLabel("New name").waitFor({ state: "detached" });
    await press(page, "Rename");
    await page.getByLabel("New name").fill("<b>kept</b>");
    await page.getByRole("heading", { name: "Recordings" }).click();
    await see(page, ".library", "<b>kept</b>");
    assert.deepEqual(names, ["<b>kept</b>"]);
    await page.getByLabel("Search recordings").fill("KEPT");
    await page.getByText("scrolling.pftrace").waitFor({ state: "detached" });
    assert.equal((await downloaded(page, "Download")).text, "main;work 3\n");
    await press(page, "Delete");
    await press(page, "Delete for good");
    await see(page, ".empty", "No recording matches");
  },
);

pageTest(
  "a drop tries every file and names each failure; a download keeps its name",
  async (page, errors) => {
    const dropped = { "bad.txt": "\0\0\0", "запись 1.folded": "a 1\n", "second.folded": "b 1\n" };
    for (const [name, text] of Object.entries(dropped)) writeFileSync(join(folder, name), text);
    mkdirSync(join(folder, "traces"));
    await page.goto(home);
    await see(page, ".library", "scrolling.pftrace");
    const files = [...Object.keys(dropped), "traces"].map((name) => join(folder, name));
    const browser = await page.context().newCDPSession(page);
    for (const type of ["dragEnter", "dragOver", "drop"] as const) {
      const data = { items: [], files, dragOperationsMask: 1 };
      await browser.send("Input.dispatchDragEvent", { type, x: 600, y: 500, data });
    }
    await see(page, ".notice.error", /^traces is a folder.*bad\.txt/s);
    assert.match(errors.pop() ?? "", /422/);
    await press(page, "Dismiss");
    await page.locator(".notice.error").waitFor({ state: "detached" });

    await see(page, ".library", "second.folded");
    await page.getByLabel("Search recordings").fill("запись");
    await page.getByText("second.folded").waitFor({ state: "detached" });
    assert.equal((await downloaded(page, "Download")).name, "запись 1.folded");
  },
);

pageTest("every view of a damaged recording says so", async (page) => {
  await page.goto(`${home}#recording=file5`);
  const warning = await page.locator("main > .notice").textContent();
  assert.ok(warning);
  for (const tab of await page.locator(".tabs a").all()) {
    await tab.click();
    await see(page, '.tabs [aria-current="true"]', await tab.innerText());
    await see(page, "main > .notice", warning);
  }
  await page.goto(`${home}#page=compare&before=file4&after=file5`);
  await see(page, ".notice", "cut.pftrace: the trace is truncated");
});

pageTest("names stay readable in a narrow window", async (page) => {
  await page.setViewportSize({ width: 900, height: 700 });
  for (const [address, name] of [
    ["", ".library td.name"],
    ["#recording=file1", ".recording-bar h1"],
  ] as const) {
    await page.goto(home + address);
    const cell = page.locator(name).filter({ hasText: "scrolling.pftrace" });
    assert.ok(
      await cell.evaluate((each) => each.clientWidth > 200 && each.scrollWidth <= each.clientWidth),
    );
  }
});

pageTest("a recording that is not there says so", async (page, errors) => {
  await page.goto(`${home}#recording=0badf00d`);
  await see(page, ".notice.error", "0badf00d");
  assert.match(errors.pop() ?? "", /404/);
});

pageTest("keys reach each view, Back returns, and only the server is asked", async (page) => {
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(`${home}#recording=file1`);
  await see(page, ".sections", "Perfetto trace");
  const tabs = await page.locator(".tabs a").allTextContents();
  for (const [index, tab] of tabs.entries()) {
    await page.keyboard.press(String(index + 1));
    await see(page, '.tabs [aria-current="true"]', tab);
    await page.locator(".loading").waitFor({ state: "detached" });
  }
  await page.goBack();
  await see(page, '.tabs [aria-current="true"]', tabs.at(-2) ?? "");
  assert.deepEqual(
    requests.filter((url) => !url.startsWith(home)),
    [],
  );
});

pageTest("flame graph: boxes and folded stacks", async (page) => {
  await page.goto(`${home}#recording=file2&view=flame`);
  await pointAtBox(page, 2, 0.3);
  await see(page, ".tooltip", /^update/);
  assert.match((await downloaded(page, "Folded stacks")).text, /^main;update 50000000$/m);
});

pageTest("flame graph: a drag over a thread picks a period", async (page) => {
  await page.goto(`${home}#recording=file1&view=flame`);
  await see(page, ".hot tr", "measure");
  const chart = await page.locator(".threads svg").first().boundingBox();
  assert.ok(chart);
  const drag = async (from: number, to: number) => {
    await page.mouse.move(chart.x + chart.width * from, chart.y + 8);
    await page.mouse.down();
    await page.mouse.move(chart.x + chart.width * to, chart.y + 8, { steps: 2 });
    await page.mouse.up();
  };
  await drag(0.35, 0.48);
  await see(page, ".hot tr", /^46\.0 ms100\.0%.*bind_row/);
  await drag(0.52, 0.58);
  await see(page, ".empty", "Nothing to draw");
  await page.locator(".chip").click();
  await see(page, ".hot tr", "measure");
});

pageTest("flame graph: a thread that the measure lacks is no filter", async (page) => {
  await page.goto(`${home}#recording=file4&view=flame&scope=t1.2.gone`);
  await see(page, ".hot tr", "leak");
});

pageTest("the summary says which app it guessed, and follows the picker", async (page) => {
  await page.goto(`${home}#recording=file1`);
  await see(page, ".app-choice", "Guessed: it drew frames");
  await see(page, ".sections", "This is the whole system");
  await page.getByLabel("App", { exact: true }).selectOption("system_server");
  await see(page, ".sections .figures", "system_server");
  await see(page, ".findings", "Nothing found");
  assert.doesNotMatch(await page.locator(".app-choice").innerText(), /Guessed/);
});

pageTest("the picked app goes from the summary to the frames, and back", async (page) => {
  await page.goto(`${home}#recording=file1`);
  const picker = page.getByLabel("App", { exact: true });
  await picker.selectOption("system_server");
  await see(page, ".findings", "Nothing found");
  await page.getByRole("link", { name: "Frames", exact: true }).click();
  await see(page, ".empty", "This app drew no frames");
  await picker.selectOption("com.example");
  await see(page, "output", "10 frames");
  await page.getByRole("link", { name: "Summary" }).click();
  await see(page, ".findings details", "1 late frame");
});

pageTest("frames: layers that share a vsync id each have their own budget", async (page) => {
  await page.goto(`${home}#recording=file6&view=frames`);
  for (const [layer, time] of [
    ["Popup", "4.00 ms"],
    ["Main", "8.00 ms"],
  ] as const) {
    await page.getByRole("cell", { name: layer }).click();
    await see(page, "aside h2", `Frame 500 took ${time}`);
  }
});

pageTest("a finding leads to its place on the timeline, and to its evidence", async (page) => {
  await page.goto(`${home}#recording=file1`);
  await see(page, ".findings details", /1 late frame.*bindRow/);
  await page.getByText("Not tested").click();
  await see(page, ".aside", /^Not tested.*Was a core slow or capped\?Record linux\.ftrace/);
  await page.getByRole("link", { name: "Show on the timeline" }).click();
  await see(page, ".panel", /^48\.0 ms selected.*bindRow/);
  await press(page, "Causes");
  await see(page, ".panel .budget", "bindRow");
  await page.goto(`${home}#recording=file1`);
  await page.getByRole("link", { name: "Evidence" }).click();
  await see(page, ".virtual td", "bindRow");
  await page.locator(".virtual td a").first().click();
  await see(page, ".panel", "Thread states");
});

pageTest("after a reload, a tab still leads to where its view was left", async (page) => {
  await page.goto(`${home}#recording=file1&view=timeline&window=1000_2000000`);
  await page.getByRole("link", { name: "Summary" }).click();
  await page.locator(".findings").waitFor();
  await page.reload();
  const tab = page.getByRole("link", { name: "Timeline", exact: true });
  assert.match((await tab.getAttribute("href")) ?? "", /window=1000_2000000/);
});

pageTest("frames: the worst comes first with its budget, and keys pick another", async (page) => {
  await page.goto(`${home}#recording=file1&view=frames`);
  await see(page, "output", "10 frames, 1 late");
  await see(page, "aside", /^Frame 504 took 48\.0 ms and was late.*UI work46\.0 ms/);
  assert.equal(await page.locator("aside .budget-bar > span").count(), 2);
  await page.keyboard.press("ArrowDown");
  await see(page, "aside h2", "Frame 500 took 8.00 ms and was on time");
  await page.locator(".frame-chart canvas").click({ position: { x: 56 + 9.4 * 28, y: 150 } });
  await see(page, "aside h2", "Frame 509");
});

pageTest("a native heap has measures and dumps", async (page) => {
  await page.goto(`${home}#recording=file4&view=flame`);
  await see(page, ".hot tr", /^1\.95 KiB80\.0%.*leak/);
  await page.getByLabel("Dump").selectOption({ index: 0 });
  await see(page, ".hot tr", /^1,?000 B100\.0%.*load/);
  await page.getByLabel("Dump").selectOption({ index: 1 });
  await page.getByLabel("Measure").selectOption("total-count");
  await see(page, ".hot tr", /^1033\.3%.*load/);
});

pageTest("a Java class shows what it retains, and the path from a root", async (page) => {
  await page.goto(`${home}#recording=file4&view=classes`);
  await see(page, ".virtual tr", /^924 B24 B01com\.example\.Cache$/);
  await page.getByLabel("Search classes").fill("picture");
  await see(page, "aside", /2 objects, retaining 900 B.*com\.example\.App.*cache.*Cache/);
});

pageTest("two recordings are compared, as changes and as a graph", async (page, errors) => {
  await page.goto(`${home}#recording=file3`);
  await page.getByRole("link", { name: "Compare with…" }).click();
  await see(page, ".empty", "Choose recordings");
  await page.getByLabel("Before").selectOption("file2");
  await see(page, ".sections tr", /^50\.0 ms400 ms.*worseupdate/);
  await press(page, "Flame graph");
  await pointAtBox(page, 2, 0.3);
  await see(page, ".tooltip", /^update.*Before70\.0 msAfter420 msChange\+350 ms/);

  await press(page, "Figures");
  await page.getByLabel("After").selectOption("file2");
  await see(page, ".sections tr", /^50\.0 ms225 ms.*update/);
  await press(page, "game-slower.data");
  await page.getByLabel("Per").selectOption("frame");
  await see(page, ".notice.error", "frame");
  assert.match(errors.pop() ?? "", /status of 4/);
});

pageTest("Perfetto UI is given an address on this machine", async (page) => {
  // The real one would be fetched from the network.
  await page.addInitScript(() => {
    window.open = (url) => {
      document.body.dataset.opened = String(url);
      return null;
    };
  });
  await page.goto(`${home}#recording=file1`);
  await press(page, "Open in Perfetto UI");
  const opened = await page.locator("body[data-opened]").getAttribute("data-opened");
  assert.match(decodeURIComponent(opened ?? ""), /http:\/\/127\.0\.0\.1:\d+\//);
});
