/** The dashboard's arithmetic, without a browser. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { formatValue } from "../shared/units";
import { placeLabels, ticksOf } from "../trend/axis";
import type { History, Stacks, Track } from "../trend/data";
import { differenceOf, functionChanges, makeComparable } from "../trend/difference";
import { findMovers } from "../trend/movers";

const SMALLER = "[smaller calls]";

/** `main` and its callees. */
function stacks(callees: Record<string, number>, more: Partial<Stacks> = {}): Stacks {
  const functions = ["main", ...Object.keys(callees)];
  const nodes = Object.values(callees).map((own, at): Stacks["nodes"][0] => [0, at + 1, own]);
  const common = { measure: "CPU time", unit: "ns", per: "run", complete: false } as const;
  return { ...common, functions, origins: [], nodes: [[-1, 0, 0], ...nodes], ...more };
}

function drawn(before: Stacks, after: Stacks) {
  const { functions, stacks, measures } = differenceOf(...makeComparable(before, after));
  const { weight = [], baseline = [] } = measures[0]?.rows ?? {};
  const boxes = stacks.function.map((fn, at) => [functions.name[fn], [baseline[at], weight[at]]]);
  return Object.fromEntries(boxes.slice(2));
}

test("calls that only one run kept neither rise nor fall, unless they are far above the cut", () => {
  const before = stacks({ big: 100, a: 10, [SMALLER]: 30 });
  const after = stacks({ big: 100, b: 11, hot: 90, [SMALLER]: 29 });
  assert.deepEqual(drawn(before, after), { big: [100, 100], hot: [0, 90], [SMALLER]: [40, 40] });
  assert.deepEqual(drawn(stacks({ a: 1 }), stacks({ b: 1 })), { a: [1, 0], b: [0, 1] });
});

test("a function's change is exact or unknown", () => {
  const exact = stacks({ a: 10 }, { self: [0, 15], total: [15, 15], complete: true });
  const other = stacks({ b: 5 }, { self: [0, 5], total: [5, 5] });
  const selves = (before: Stacks) =>
    functionChanges(before, other)
      .slice(1)
      .map(({ self }) => self);
  assert.deepEqual(selves(exact), [
    [15, null],
    [0, 5],
  ]);
  assert.deepEqual(selves(stacks({ b: 4, [SMALLER]: 9 })), [[null, 5]]);
});

test("a clean heap of release 1.0 is compared with a leaking one", () => {
  const clean = stacks({ cache: 900 }, { measure: "Total size" });
  const leaking = stacks({ cache: 500 }, { measure: "Unreleased size" });
  assert.deepEqual(drawn(clean, leaking), { cache: [0, 500] });
});

test("runs that were divided by different things are not compared", () => {
  assert.throws(() => makeComparable(stacks({}), stacks({}, { per: "frame" })), /per frame/);
});

/** Each figure has five runs at its first level and five at its second. */
function ranked(figures: Record<string, (number | null)[]>, bound: number | null, from = 0) {
  const common = { measure: "", unit: "ns", per: "run", comparable_from: from };
  const tracks = Object.entries(figures).map(([whole, levels]) => {
    const [kind, name] = whole.split(":");
    return {
      ...common,
      kind,
      name,
      values: levels.flatMap((level) => Array(5).fill(level)),
    } as Track;
  });
  const cuts = [{ ...common, kind: "function_self", bounds: Array(10).fill(bound) }];
  const history = { runs: Array(10).fill({}), figures: tracks, cuts } as unknown as History;
  const movers = findMovers(history, 30).sort((a, b) => b.impact - a.impact);
  return movers.map(({ track, rise }) => [track.name, rise]);
}

test("a new hot function and a rise from zero are the biggest movers", () => {
  const figures = {
    "function_self:steady": [100, 103],
    "function_self:edge": [null, 11],
    "function_self:hot": [null, 90],
    "frames:late frames": [0, 12],
  };
  assert.deepEqual(ranked(figures, 10), [
    ["late frames", 12],
    ["hot", 80],
    ["steady", 3],
    ["edge", 1],
  ]);
});

test("what was not measured, or had another name, did not move", () => {
  assert.deepEqual(ranked({ "function_self:f": [null, 90] }, null), [["f", null]]);
  assert.deepEqual(ranked({ "thread:pool-#": [40, 90] }, null, 5), [["pool-#", null]]);
});

test("sizes have round ticks", () => {
  const ticks = (...mib: number[]) =>
    ticksOf(
      mib.map((each) => each * 2 ** 20),
      "bytes",
    ).map((tick) => formatValue(tick, "bytes"));
  assert.deepEqual(ticks(3, 37), ["0", "10.0 MiB", "20.0 MiB", "30.0 MiB", "40.0 MiB"]);
  assert.deepEqual(ticks(1100, 2000).slice(0, 3), ["1.00 GiB", "1.20 GiB", "1.40 GiB"]);
});

test("labels stay apart and inside the chart", () => {
  const labels = [395, 380, 100].map((x) => ({ x, text: "0123456789" }));
  assert.deepEqual(
    placeLabels(labels, 400).map(({ x }) => x),
    [360, 100],
  );
});
