/** Lays two runs' call trees over each other, as the flame graph wants them. */
import type { ProfileData } from "../flame/data";
import { formatValue, type Unit } from "../shared/units";
import type { Stacks } from "./data";

const SMALLER = "[smaller calls]";
/** A call that the other run may have left out is shown only if it is this many times the cut. */
const CLEAR_OF_CUT = 2;

interface Call {
  origin: number;
  own: number;
  total: number;
  callees: Map<string, Call>;
}

function newCall(origin = 0): Call {
  return { origin, own: 0, total: 0, callees: new Map() };
}

/** `cut` is the lightest call that was kept. Any that was left out weighed no more. */
function readTree(stacks: Stacks): { root: Call; cut: number } {
  const root = newCall();
  const calls: Call[] = [];
  for (const [parent, fn, own] of stacks.nodes) {
    const { callees } = calls[parent] ?? root;
    const name = stacks.functions[fn] ?? "";
    const call = callees.get(name) ?? newCall(stacks.origins[fn]);
    callees.set(name, call);
    call.own += own;
    calls.push(call);
  }
  let [cut, isPruned] = [Infinity, false];
  for (const call of [...new Set([root, ...calls])].reverse()) {
    call.total = call.own;
    for (const [name, { total }] of call.callees) {
      call.total += total;
      if (name !== SMALLER) cut = Math.min(cut, total);
      else isPruned ||= total > 0;
    }
  }
  return { root, cut: isPruned ? cut : 0 };
}

/** Sonde 1.0 stored all the allocations of a heap in place of its unreleased ones if it had none. */
function asUnreleased(stacks: Stacks, other: Stacks): Stacks {
  if (stacks.measure !== "Total size" || other.measure !== "Unreleased size") return stacks;
  const none = { functions: [], origins: [], nodes: [], self: [], total: [], complete: true };
  return { ...stacks, ...none, measure: other.measure };
}

/** Throws if the two do not measure the same. */
export function makeComparable(earlier: Stacks, later: Stacks): [Stacks, Stacks] {
  const [before, after] = [asUnreleased(earlier, later), asUnreleased(later, earlier)];
  if (before.measure !== after.measure)
    throw new Error(`One run measured ${before.measure} and the other ${after.measure}.`);
  if (before.per !== after.per)
    throw new Error(`One run is per ${before.per} and the other per ${after.per}.`);
  return [before, after];
}

export function unitOf({ unit }: Stacks): Unit {
  return unit === "ns" || unit === "bytes" ? unit : "count";
}

/** Gives both sides the same calls, by adding to "[smaller calls]" what only one of them kept. */
function foldUnshared(call: Call, other: Call, otherCut: number): void {
  const bound = Math.min(other.callees.get(SMALLER)?.total ?? 0, otherCut);
  const smaller = call.callees.get(SMALLER) ?? newCall(other.callees.get(SMALLER)?.origin);
  for (const [name, { total }] of call.callees) {
    if (name === SMALLER || other.callees.has(name) || total > CLEAR_OF_CUT * bound) continue;
    call.callees.delete(name);
    call.callees.set(SMALLER, smaller);
    smaller.own += total;
  }
}

export function differenceOf(before: Stacks, after: Stacks): ProfileData {
  const [earlier, later] = [readTree(before), readTree(after)];
  const functions = { name: [] as string[], library: [] as number[], origin: [] as number[] };
  const stacks = { parent: [0], function: [-1] };
  const [weight, baseline] = [[0], [0]];
  const functionIds = new Map<string, number>();

  // The list grows while it is walked, and a pair's position is its stack.
  const pairs: [Call, Call][] = [[earlier.root, later.root]];
  for (const [stack, [old, now]] of pairs.entries()) {
    foldUnshared(old, now, later.cut);
    foldUnshared(now, old, earlier.cut);
    for (const [name, { origin }] of new Map([...old.callees, ...now.callees])) {
      const fn = functionIds.get(name) ?? functionIds.size;
      functionIds.set(name, fn);
      [functions.name[fn], functions.library[fn], functions.origin[fn]] = [name, 0, origin];
      const pair: [Call, Call] = [
        old.callees.get(name) ?? newCall(),
        now.callees.get(name) ?? newCall(),
      ];
      pairs.push(pair);
      stacks.parent.push(stack);
      stacks.function.push(fn);
      baseline.push(pair[0].own);
      weight.push(pair[1].own);
    }
  }

  const name = after.measure + (after.per === "run" ? "" : ` per ${after.per}`);
  const unit = unitOf(after);
  const cut = Math.max(earlier.cut, later.cut);
  const notes =
    cut > 0
      ? [
          `Calls of up to ${formatValue(cut, unit)} were not all kept. In the graph they are ` +
            `${SMALLER}, and a call that seems new or gone may have been one of them.`,
        ]
      : [];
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
    measures: [{ name, label: name, unit, notes, false_roots: [], rows }],
  };
}

/** Null where a run does not tell. */
export type Sides = [before: number | null, after: number | null];

export interface FunctionChange {
  name: string;
  self: Sides;
  total: Sides;
}

/** From each run's own sums, which its pruned tree would understate. */
export function functionChanges(before: Stacks, after: Stacks): FunctionChange[] {
  const rows = new Map<string, FunctionChange>();
  const absent = (): Sides => [before.complete ? 0 : null, after.complete ? 0 : null];
  for (const [side, stacks] of [before, after].entries()) {
    for (const [fn, name] of stacks.functions.entries()) {
      if (name === SMALLER) continue;
      const row = rows.get(name) ?? { name, self: absent(), total: absent() };
      rows.set(name, row);
      row.self[side] = stacks.self?.[fn] ?? null;
      row.total[side] = stacks.total?.[fn] ?? null;
    }
  }
  return [...rows.values()];
}
