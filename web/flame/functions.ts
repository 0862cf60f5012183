/** Weights by function, and search. */
import { addTo, type ProfileData, type Stacks, type Weights } from "./data";
import { linkChildren, totalWeights } from "./tree";

export interface FunctionWeight {
  fn: number;
  self: number;
  total: number;
  selfBaseline: number;
  totalBaseline: number;
}

/** The functions that have weight. A recursive one counts once a sample. */
export function weighFunctions(data: ProfileData, stacks: Stacks, own: Weights): FunctionWeight[] {
  const total = totalWeights(stacks, own);
  const { first, next } = linkChildren(stacks);
  const rows = data.functions.name.map(
    (_, fn): FunctionWeight => ({ fn, self: 0, total: 0, selfBaseline: 0, totalBaseline: 0 }),
  );
  const timesOnPath = new Int32Array(rows.length);

  const enter = (stack: number) => {
    const row = rows[stacks.function[stack] ?? 0];
    if (!row) return;
    row.self += own.weight[stack] ?? 0;
    row.selfBaseline += own.baseline[stack] ?? 0;
    if (timesOnPath[row.fn] === 0) {
      row.total += total.weight[stack] ?? 0;
      row.totalBaseline += total.baseline[stack] ?? 0;
    }
    addTo(timesOnPath, row.fn, 1);
  };

  for (let stack = first[0] ?? 0; stack !== 0; ) {
    enter(stack);
    let following = first[stack] ?? 0;
    while (following === 0 && stack !== 0) {
      addTo(timesOnPath, stacks.function[stack] ?? 0, -1);
      following = next[stack] ?? 0;
      stack = stacks.parent[stack] ?? 0;
    }
    stack = following;
  }
  return rows.filter((row) => row.total > 0 || row.totalBaseline > 0);
}

/**
 * Which functions a search finds: those whose name or library holds any of the texts between
 * bars, in any letter case. A search in double quotes is one whole name.
 */
export function findFunctions(data: ProfileData, search: string): boolean[] | undefined {
  const { name, library } = data.functions;
  const exact = /^"(.+)"$/s.exec(search)?.[1];
  if (exact !== undefined) return name.map((candidate) => candidate === exact);

  const terms = search
    .split("|")
    .map((term) => term.replace(/\s/g, " ").trim().toLowerCase())
    .filter((term) => term !== "");
  if (terms.length === 0) return undefined;
  const holdsTerm = (text: string) => {
    const lower = text.toLowerCase();
    return terms.some((term) => lower.includes(term));
  };
  const libraryFound = data.libraries.map((path) => holdsTerm(fileName(path)));
  return name.map((text, fn) => libraryFound[library[fn] ?? -1] === true || holdsTerm(text));
}

/** The weight of the stacks that hold any found function. */
export function foundWeight(stacks: Stacks, own: Weights, found: boolean[]): number {
  const { parent, function: fns } = stacks;
  const inside = new Uint8Array(parent.length);
  let weight = 0;
  for (let stack = 1; stack < parent.length; stack++) {
    if (!inside[parent[stack] ?? 0] && !found[fns[stack] ?? 0]) continue;
    inside[stack] = 1;
    weight += own.weight[stack] ?? 0;
  }
  return weight;
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
