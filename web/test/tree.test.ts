import assert from "node:assert/strict";
import { test } from "node:test";
import { type Measure, type ProfileData, weighStacks } from "../flame/data";
import { foldedText } from "../flame/folded";
import { findFunctions, foundWeight, weighFunctions } from "../flame/functions";
import { layOut } from "../flame/layout";
import { matchingNodes } from "../flame/matches";
import { shorterNames } from "../flame/names";
import { calleesOf, callersOf, hiding, targeted } from "../flame/narrow";
import { bottomUpTree, type CallNode, followPath, pathOf, topDownTree } from "../flame/tree";

// main 1, main;walk 2, main;walk;walk 4, main;copy 8, main;walk;walk;copy 16
const measure: Measure = {
  name: "time",
  label: "Time",
  unit: "ns",
  notes: [],
  false_roots: [],
  rows: { stack: [1, 2, 3, 4, 5], thread: [0, 0, 0, 1, 1], weight: [1, 2, 4, 8, 16] },
};
const data: ProfileData = {
  version: 1,
  title: "",
  notes: [],
  libraries: ["/bin/app", "/lib/libc.so"],
  functions: { name: ["main", "walk", "copy"], library: [0, 0, 1], origin: [0, 0, 2] },
  stacks: { parent: [0, 0, 1, 2, 1, 3], function: [-1, 0, 1, 1, 2, 2] },
  threads: [0, 1].map((tid) => ({ tid, pid: 7, name: "", process: "" })),
  measure: "time",
  measures: [measure],
};
const own = weighStacks(data, measure, "", 0);

function outline(node: CallNode): string {
  const children = node.children.map(outline).join(" ");
  return `${data.functions.name[node.fn] ?? ""}${node.weight}${children && `(${children})`}`;
}

test("top-down, heaviest first", () => {
  assert.equal(outline(topDownTree(data.stacks, own)), "31(main31(walk22(walk20(copy16)) copy8))");
});

test("bottom-up, from self weights", () => {
  assert.equal(
    outline(bottomUpTree(data.stacks, own)),
    "31(copy24(walk16(walk16(main16)) main8) walk6(walk4(main4) main2) main1)",
  );
});

test("a recursive function counts once, in the table and in a search", () => {
  const walk = weighFunctions(data, data.stacks, own).find(({ fn }) => fn === 1);
  assert.deepEqual([walk?.self, walk?.total], [6, 22]);
  const weightOf = (search: string) =>
    foundWeight(data.stacks, own, findFunctions(data, search) ?? []);
  assert.deepEqual(["WALK", "walk | copy", "libc", '"wal"'].map(weightOf), [22, 30, 24, 0]);
});

test("a zoom is found again as far as another thread has it", () => {
  const root = topDownTree(data.stacks, own);
  const path = pathOf(followPath(root, "0.1.1.2"));
  assert.equal(path, "0.1.1.2");
  const other = topDownTree(data.stacks, weighStacks(data, measure, "t7.0.", 0));
  assert.equal(pathOf(followPath(other, path)), "0.1.1");
});

test("a zoomed box and its callers span the width", () => {
  const rows = layOut(followPath(topDownTree(data.stacks, own), "0.1"), 220);
  assert.deepEqual(
    rows.map((row) => row.map(({ width }) => width)),
    [[220], [220], [220], [200], [160]],
  );
});

test("children too narrow to see are drawn as one", () => {
  const leaves = Array.from({ length: 100 }, () => 1);
  const stacks = { parent: [0, 0, ...leaves], function: [-1, 0, ...leaves.map((_, i) => i + 1)] };
  const rows = {
    stack: [1, ...leaves.map((_, i) => i + 2)],
    thread: [0, ...leaves],
    weight: [300, ...leaves],
  };
  const weights = weighStacks({ ...data, stacks }, { ...measure, rows }, "", 0);
  const [, main, below] = layOut(topDownTree(stacks, weights), 100);
  assert.deepEqual([main?.[0]?.crowd, below], [{ x: 0, width: 25, count: 100 }, []]);
});

test("dumps are summed if they are changes, and freeing never makes a box negative", () => {
  const rows = { stack: [1, 1, 2], thread: [0, 0, 0], weight: [10, -4, -5], dump: [0, 1, 1] };
  const heap = (cumulative: boolean, dump: number) =>
    topDownTree(data.stacks, weighStacks(data, { ...measure, rows, cumulative }, "", dump)).weight;
  assert.deepEqual([heap(true, 0), heap(true, 1), heap(false, 1)], [10, 6, 0]);
});

test("a focus merges callees and callers, and counts recursion once", () => {
  const copy = callersOf(data.stacks, own, targeted(data, ["library /lib/libc.so"]));
  assert.equal(
    outline(bottomUpTree(copy.stacks, copy.own)),
    "24(copy24(walk16(walk16(main16)) main8))",
  );
  const walk = targeted(data, ["function walk"]);
  const [below, above] = [calleesOf(data.stacks, own, walk), callersOf(data.stacks, own, walk)];
  assert.equal(outline(topDownTree(below.stacks, below.own)), "22(walk22(walk20(copy16)))");
  assert.equal(outline(bottomUpTree(above.stacks, above.own)), "22(walk22(main22))");
});

test("a hidden function leaves its weight and its callees to its caller", () => {
  const rest = hiding(data.stacks, own, targeted(data, ["function walk"]));
  assert.equal(foldedText(data, rest.stacks, rest.own), "main 7\nmain;copy 24\n");
});

test("matches are the outermost boxes, widest first", () => {
  const root = topDownTree(data.stacks, own);
  const paths = (search: string) =>
    matchingNodes(root, findFunctions(data, search) ?? []).map(pathOf);
  assert.deepEqual([paths("copy"), paths("walk")], [["0.1.1.2", "0.2"], ["0.1"]]);
});

test("a short name keeps the function's own", () => {
  const names = {
    "main.(*Server).Run": "(*Server).Run",
    "net/http.(*conn).serve.func1": "(*conn).serve.func1",
    "github.com/a/go-b/v2.Chain.func1": "v2.Chain.func1",
    "com.example.List.run": "List.run",
    "game::Task::operator()(int) const": "Task::operator()",
    "com.example.List.bind(int)": "List.bind",
  };
  assert.deepEqual(
    Object.keys(names).map((name) => shorterNames(name).at(-1)),
    Object.values(names),
  );
});
