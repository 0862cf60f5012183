// Compiles the tests and runs them: all, or those whose names hold one of the arguments.
// The program under test is build/sonde, or the one that SONDE names.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const tests = fileURLToPath(new URL(".", import.meta.url));
const output = join(tests, "..", ".test-build");
const wanted = process.argv.slice(2);
const names = readdirSync(tests)
  .filter((name) => name.endsWith(".test.ts"))
  .filter((name) => wanted.length === 0 || wanted.some((part) => name.includes(part)));

await build({
  entryPoints: names.map((name) => join(tests, name)),
  outdir: output,
  bundle: true,
  platform: "node",
  format: "esm",
  packages: "external",
  sourcemap: "inline",
});

const files = names.map((name) => join(output, name.replace(/\.ts$/, ".js")));
const flags = ["--enable-source-maps", "--test", "--test-reporter=spec", "--test-concurrency=1"];
process.exit(spawnSync(process.execPath, [...flags, ...files], { stdio: "inherit" }).status ?? 1);
