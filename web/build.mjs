// Bundles each page into one script and one style sheet.
//
//   node build.mjs [SOURCE_DIR [OUTPUT_DIR]]
//
// A page is a folder with a main.tsx: flame/main.tsx becomes flame.js and flame.css. Packages are
// looked up beside this script, so that a build folder can hold its own copy of both.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = dirname(fileURLToPath(import.meta.url));
const source = resolve(process.argv[2] ?? here);
const output = resolve(process.argv[3] ?? join(source, "dist"));

const entryPoints = readdirSync(source)
  .map((page) => ({ in: join(source, page, "main.tsx"), out: page }))
  .filter((entry) => existsSync(entry.in));

await build({
  absWorkingDir: source,
  entryPoints,
  outdir: output,
  nodePaths: [join(here, "node_modules")],
  bundle: true,
  minify: true,
  format: "iife",
  target: ["chrome123", "firefox120", "safari17.5"],
  logLevel: "warning",
});
