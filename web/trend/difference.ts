/** Lays two runs' call trees over each other, as the flame graph wants them. */
import type { ProfileData } from "../flame/data";
import type { Stacks } from "./data";

export function differenceOf(before: Stacks, after: Stacks): ProfileData {
  if (before.measure !== after.measure)
    throw new Error(`One run measured ${before.measure} and the other ${after.measure}.`);
  const functions = { name: [] as string[], library: [] as number[], origin: [] as number[] };
  const stacks = { parent: [0], function: [-1] };
  const [weight, baseline] = [[0], [0]];
  const functionIds = new Map<string, number>();
  const stackIds = new Map<string, number>();

  function findFunction(name: string, origin: number): number {
    const id = functionIds.get(name) ?? functionIds.size;
    functionIds.set(name, id);
    [functions.name[id], functions.library[id], functions.origin[id]] = [name, 0, origin];
    return id;
  }

  function findStack(parent: number, fn: number): number {
    const id = stackIds.get(`${parent}/${fn}`) ?? stacks.parent.length;
    stackIds.set(`${parent}/${fn}`, id);
    [stacks.parent[id], stacks.function[id]] = [parent, fn];
    weight[id] ??= 0;
    baseline[id] ??= 0;
    return id;
  }

  function add(tree: Stacks, sums: number[]): void {
    const ids: number[] = [];
    for (const [parent, fn, own] of tree.nodes) {
      const named = findFunction(tree.functions[fn] ?? "", tree.origins[fn] ?? 0);
      const id = findStack(ids[parent] ?? 0, named);
      ids.push(id);
      sums[id] = (sums[id] ?? 0) + own;
    }
  }

  add(after, weight);
  add(before, baseline);
  const name = after.measure;
  const unit = after.unit === "ns" || after.unit === "bytes" ? after.unit : "count";
  const rows = { stack: weight.map((_, id) => id), thread: weight.map(() => 0), weight, baseline };
  return {
    version: 1,
    title: "",
    notes: [],
    libraries: [""],
    functions,
    stacks,
    threads: [{ pid: 0, tid: 0, name: "", process: "" }],
    measure: name,
    measures: [{ name, label: name, unit, notes: [], false_roots: [], rows }],
  };
}
