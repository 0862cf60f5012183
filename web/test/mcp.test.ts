/** `sonde mcp`, through the protocol's own client. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { env, folder, SONDE, sonde, writeRecordings } from "./support";

const TRACE = "scrolling.pftrace";
const COUNT_UP = "with recursive n(i) as (select 1 union all select i + 1 from n)";
const MOST_BYTES = 32_200;

writeRecordings();
const client = new Client({ name: "test", version: "1" });
const faults: Error[] = [];
client.onerror = (fault) => faults.push(fault);
await client.connect(
  new StdioClientTransport({
    command: SONDE,
    args: ["mcp"],
    cwd: folder,
    env: env as Record<string, string>,
  }),
);
after(async () => {
  await client.close();
  assert.deepEqual(faults, []);
});

type Arguments = Record<string, unknown>;

async function call(name: string, args: Arguments, fails = false): Promise<string[]> {
  const result = await client.callTool({ name, arguments: args });
  const texts = (result.content as { text: string }[]).map((part) => part.text);
  assert.equal(result.isError, fails, texts[0]);
  return texts;
}

const text = async (name: string, args: Arguments) => (await call(name, args))[0] ?? "";
const refusal = async (name: string, args: Arguments) => (await call(name, args, true))[0] ?? "";
const query = async (sql: string, more: Arguments = {}) =>
  JSON.parse(await text("query", { recording: TRACE, sql, ...more }));

test("the tools are described, and only read", async () => {
  const { tools } = await client.listTools();
  assert.deepEqual(
    tools.map((tool) => tool.name),
    ["list", "summary", "explain", "report", "diff", "schema", "query"],
  );
  assert.ok(tools.every((tool) => tool.annotations?.readOnlyHint));
  assert.deepEqual(tools.at(-1)?.inputSchema.required, ["recording", "sql"]);
  const named = `${tools.at(-1)?.description}`.match(/Useful tables: (.*?);/)?.[1] ?? "";
  for (const name of named.replace(/\(.*?\)| and/g, ",").match(/\w+/g) ?? ["none"]) {
    assert.match(await text("schema", { name }), /"column"/);
  }
});

test("summary, explain and diff say what the commands say", async () => {
  assert.equal(await text("summary", { recording: TRACE }), sonde("summary", TRACE));
  assert.equal(await text("explain", { recording: TRACE }), sonde("explain", TRACE));
  const [[frame]] = (await query("select max(frame_id) from sonde_frame where dur > 0")).rows;
  assert.equal(
    await text("explain", { recording: TRACE, frame }),
    sonde("explain", TRACE, "--frame", `${frame}`),
  );
  assert.equal(
    await text("diff", { before: ["game.data"], after: ["game-slower.data"], threshold: 20 }),
    sonde("diff", "game.data", "game-slower.data", "--threshold", "20"),
  );
});

test("report ranks functions, and a changed file is read again", async () => {
  const ask = { recording: "stacks", sort: ["symbol"], top: 1 };
  writeFileSync(join(folder, "stacks"), "main;draw 3\nmain;wait 1\n");
  assert.match(await text("report", ask), /3 +75\.0% +3 +75\.0% +draw\n.*2 lighter rows/s);
  assert.match(await text("report", { ...ask, children: true }), /4 +100(\.0)?% +main/);
  writeFileSync(join(folder, "stacks"), "main;draw 3\nmain;wait 12\n");
  assert.match(await text("report", ask), /12 +80\.0% +wait/);
});

test("the library is listed, and its names work", async () => {
  assert.match(await text("list", {}), /is empty/);
  const id = sonde("import", TRACE, "--name", "nightly").trim();
  assert.match(await text("list", {}), new RegExp(`${id}.*nightly`));
  await query("create perfetto table kept as select 7 x", { recording: id });
  assert.deepEqual((await query("select x from kept", { recording: "last" })).rows, [[7]]);
});

test("a set of runs is compared by its sides", async () => {
  sonde("bench", "--no-profile", "--runs", "1", "true", "true");
  const sides = { before: ["last#before"], after: ["last#after"] };
  assert.match(await text("diff", sides), /wall time/);
  assert.match(await refusal("summary", { recording: "last" }), /only timed/);
});

test("schema lists, searches and describes", async () => {
  assert.match(await text("schema", {}), /android\.binder.*sonde_frame.*"more_rows":false/s);
  assert.match(await text("schema", { search: "Binder" }), /android_binder_txns/);
  assert.match(await text("schema", { name: "android.binder" }), /android_binder_txns/);
  assert.match(await text("schema", { name: "Slice" }), /"column","dur",.*unfinished/);
  assert.match(await refusal("schema", { name: "it's" }), /nothing is named/);
});

test("results are bounded, and say when they are", async () => {
  assert.deepEqual(await query("select 1 a, null b union all select 0.5, 'é'", { limit: 2 }), {
    columns: ["a", "b"],
    rows: [
      [1, null],
      [0.5, "é"],
    ],
    more_rows: false,
  });
  const endless = await query(`${COUNT_UP} select i from n; create table later(x)`);
  assert.deepEqual([endless.rows.length, endless.more_rows], [100, true]);
  await query("select x from later");

  const wide = await query(`${COUNT_UP} select printf('%.*c', 5000, '€') from n`);
  assert.ok(wide.more_rows && wide.cut && Buffer.byteLength(JSON.stringify(wide)) < MOST_BYTES);
  assert.deepEqual(wide.rows[0], [`${"€".repeat(333)}…`]);

  const names = Array.from({ length: 200 }, (_, i) => `f${i}_${"x".repeat(400)} 1\n`);
  writeFileSync(join(folder, "long"), names.join(""));
  const report = await text("report", { recording: "long", top: 200 });
  assert.ok(report.length < MOST_BYTES);
  assert.match(report, /Cut here/);
});

test("a damaged recording warns in every result", async () => {
  writeFileSync(join(folder, "cut"), readFileSync(join(folder, TRACE)).subarray(0, -3));
  for (const sql of ["select 1", "select 2"]) {
    assert.match((await call("query", { recording: "cut", sql }))[1] ?? "", /^Warning: cut: /);
  }
});

test("a wrong call is told what to change", async () => {
  execFileSync("mkfifo", [join(folder, "pipe")]);
  const recording = TRACE;
  const cases: [string, Arguments, RegExp][] = [
    ["summary", {}, /recording is needed/],
    ["summary", { recording, tops: 1 }, /Did you mean.*top/],
    ["summary", { recording, top: 0 }, /from 1 to 200/],
    ["summary", { recording: "absent" }, /no such file/],
    ["summary", { recording: "-" }, /not a regular file/],
    ["summary", { recording: "pipe" }, /not a regular file/],
    ["explain", { recording, frame: 1, launch: true }, /already says/],
    ["explain", { recording, start: "2s", end: "1s" }, /after start/],
    ["diff", { before: recording, after: [recording] }, /array of strings/],
    ["diff", { before: [recording], after: [recording], per: "day" }, /run, second or frame/],
    ["query", { recording, sql: "select nme from slice" }, /no such column/],
    ["query", { recording, sql: "attach 'made' as other" }, /may only read/],
  ];
  for (const [name, args, said] of cases) assert.match(await refusal(name, args), said);
  assert.ok(!existsSync(join(folder, "made")));
  await assert.rejects(client.callTool({ name: "record" }), /no tool/);
});

test("a slow query is cancelled or timed out, and pings are answered meanwhile", async () => {
  const ask = { recording: TRACE, sql: `${COUNT_UP} select count(*) from n` };
  const control = new AbortController();
  const running = client.callTool(
    { name: "query", arguments: { ...ask, timeout: 3600 } },
    undefined,
    { signal: control.signal },
  );
  await client.ping();
  control.abort();
  await assert.rejects(running);
  assert.match(await refusal("query", { ...ask, timeout: 1 }), /stopped after 1 s/);
  assert.deepEqual((await query("select 1")).rows, [[1]]);
});
