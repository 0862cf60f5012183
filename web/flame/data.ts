/** A profile as the program writes it (docs/profiles.md), and the part of it that is on show. */
import type { Unit } from "../shared/units";

export interface Thread {
  tid: number;
  pid: number;
  name: string;
  process: string;
}

/** Parallel arrays, one entry for each distinct stack, thread and dump. */
export interface Rows {
  stack: number[];
  thread: number[];
  weight: number[];
  /** Absent where a weight is not a sum of samples. */
  samples?: number[];
  /** Index into `Measure.dumps`. */
  dump?: number[];
  /** The weight in the profile compared against. Makes the graph differential. */
  baseline?: number[];
}

/** Each listed thread's weight in equal steps of time. */
export interface Activity {
  duration: number;
  threads: { thread: number; weights: number[] }[];
}

export interface Measure {
  name: string;
  label: string;
  unit: Unit;
  notes: string[];
  /** Outermost functions that are only where unwinding stopped. */
  false_roots: number[];
  rows: Rows;
  activity?: Activity;
  dumps?: string[];
  /** Whether rows are changes since the previous dump, rather than whole snapshots. */
  cumulative?: boolean;
}

/** Part of a source file or of a function's machine code. */
export interface Listing {
  title: string;
  note?: string;
  rows: {
    position: string;
    text: string;
    line?: string;
    self: number;
    total: number;
    follows_gap?: boolean;
  }[];
}

export interface Annotation {
  measure: string;
  name: string;
  library: string;
  self: number;
  total: number;
  sources: Listing[];
  code: Listing[];
}

export interface ProfileData {
  version: 1;
  title: string;
  notes: string[];
  libraries: string[];
  /** `origin` is whose code it is: 0 app, 1 platform managed, 2 native, 3 kernel. */
  functions: { name: string[]; library: number[]; origin: number[] };
  /** A tree in which parents come before their children. Entry 0 is the empty stack. */
  stacks: { parent: number[]; function: number[] };
  threads: Thread[];
  /** The name of the measure to show first. */
  measure: string;
  measures: Measure[];
  annotations?: Annotation[];
}

export type Stacks = ProfileData["stacks"];

/** Each stack's own weight. */
export interface Weights {
  weight: Float64Array;
  samples: Float64Array;
  baseline: Float64Array;
}

export function emptyWeights(count: number): Weights {
  return {
    weight: new Float64Array(count),
    samples: new Float64Array(count),
    baseline: new Float64Array(count),
  };
}

export function addTo(values: Float64Array | Int32Array, index: number, amount: number): void {
  values[index] = (values[index] ?? 0) + amount;
}

/** It names the same thread in any profile of a recording. */
export function threadScope({ pid, tid, name }: Thread): string {
  return `t${pid}.${tid}.${name}`;
}

/** `scope` is "" for everything, "pPID" for a process, or a `threadScope`. */
export function isInScope(thread: Thread, scope: string): boolean {
  return ["", `p${thread.pid}`, threadScope(thread)].includes(scope);
}

function rowInDump(measure: Measure, row: number, dump: number): boolean {
  const own = measure.rows.dump?.[row];
  return own === undefined || own === dump || (own < dump && measure.cumulative === true);
}

export function weighStacks(
  data: ProfileData,
  measure: Measure,
  scope: string,
  dump: number,
): Weights {
  const { rows } = measure;
  const wanted = data.threads.map((thread) => isInScope(thread, scope));
  const own = emptyWeights(data.stacks.parent.length);
  rows.stack.forEach((stack, row) => {
    if (!wanted[rows.thread[row] ?? 0] || !rowInDump(measure, row, dump)) return;
    addTo(own.weight, stack, rows.weight[row] ?? 0);
    addTo(own.samples, stack, rows.samples?.[row] ?? 0);
    addTo(own.baseline, stack, rows.baseline?.[row] ?? 0);
  });
  // Memory allocated before recording began can be freed during it; a box has no negative width.
  own.weight = own.weight.map((weight) => Math.max(weight, 0));
  return own;
}

export interface ThreadWeight {
  index: number;
  thread: Thread;
  weight: number;
}

/** The threads that have weight, heaviest first. */
export function weighThreads(data: ProfileData, measure: Measure, dump: number): ThreadWeight[] {
  const sums = new Float64Array(data.threads.length);
  measure.rows.thread.forEach((thread, row) => {
    if (rowInDump(measure, row, dump)) addTo(sums, thread, measure.rows.weight[row] ?? 0);
  });
  return data.threads
    .map((thread, index) => ({ index, thread, weight: sums[index] ?? 0 }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight);
}

/** The same threads in the same order, with the weights that they have in `part`. */
export function reweighThreads(threads: ThreadWeight[], part: ThreadWeight[]): ThreadWeight[] {
  const weights = new Map(part.map(({ thread, weight }) => [threadScope(thread), weight]));
  return threads.map((each) => ({ ...each, weight: weights.get(threadScope(each.thread)) ?? 0 }));
}

export function functionName(data: ProfileData, fn: number): string {
  return data.functions.name[fn] ?? "All";
}

export function libraryPath(data: ProfileData, fn: number): string {
  return data.libraries[data.functions.library[fn] ?? -1] ?? "";
}
