/**
 * Call trees over a profile's stacks. Nodes are made when first asked for: a whole bottom-up tree
 * has a node for every frame of every stack, and a screen shows a few thousand.
 */
import { addTo, emptyWeights, type Stacks, type Weights } from "./data";

/** The function of a tree's root. */
export const NO_FUNCTION = -1;

export class CallNode {
  weight = 0;
  samples = 0;
  baseline = 0;
  readonly depth: number;
  private made: CallNode[] | undefined;

  constructor(
    readonly fn: number,
    readonly parent: CallNode | undefined,
    private readonly expand: (node: CallNode) => CallNode[],
    /** By stack: 1 if its own weight is part of this node's. */
    readonly members: () => Uint8Array,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** A differential graph adds both sides, so that what has gone is still there to see. */
  get size(): number {
    return this.weight + this.baseline;
  }

  /** Largest first. */
  get children(): CallNode[] {
    this.made ??= this.expand(this).sort((a, b) => b.size - a.size || a.fn - b.fn);
    return this.made;
  }

  get self(): number {
    return this.children.reduce((rest, child) => rest - child.weight, this.weight);
  }

  add(weights: Weights, stack: number): this {
    this.weight += weights.weight[stack] ?? 0;
    this.samples += weights.samples[stack] ?? 0;
    this.baseline += weights.baseline[stack] ?? 0;
    return this;
  }
}

function hasWeight(weights: Weights, stack: number): boolean {
  return weights.weight[stack] !== 0 || weights.baseline[stack] !== 0;
}

/** Each stack's weight with that of its callees. */
export function totalWeights(stacks: Stacks, own: Weights): Weights {
  const total = emptyWeights(stacks.parent.length);
  for (const key of ["weight", "samples", "baseline"] as const) {
    const sums = total[key];
    sums.set(own[key]);
    for (let stack = sums.length - 1; stack > 0; stack--) {
      addTo(sums, stacks.parent[stack] ?? 0, sums[stack] ?? 0);
    }
  }
  return total;
}

/** Children as linked lists, in which 0 means none. */
export function linkChildren(stacks: Stacks): { first: Int32Array; next: Int32Array } {
  const first = new Int32Array(stacks.parent.length);
  const next = new Int32Array(stacks.parent.length);
  for (let stack = first.length - 1; stack > 0; stack--) {
    const parent = stacks.parent[stack] ?? 0;
    next[stack] = first[parent] ?? 0;
    first[parent] = stack;
  }
  return { first, next };
}

function descendants({ parent }: Stacks, top: number): Uint8Array {
  const inside = new Uint8Array(parent.length).fill(1, top, top + 1);
  for (let stack = top + 1; stack < parent.length; stack++)
    inside[stack] = inside[parent[stack] ?? 0] ?? 0;
  return inside;
}

function flagged({ parent }: Stacks, listed: number[]): Uint8Array {
  const flags = new Uint8Array(parent.length);
  for (const stack of listed) flags[stack] = 1;
  return flags;
}

export function topDownTree(stacks: Stacks, own: Weights): CallNode {
  const total = totalWeights(stacks, own);
  const { first, next } = linkChildren(stacks);
  const make = (stack: number, parent?: CallNode): CallNode => {
    const fn = parent ? (stacks.function[stack] ?? 0) : NO_FUNCTION;
    const expand = (node: CallNode) => {
      const children = [];
      for (let child = first[stack]; child; child = next[child]) {
        if (hasWeight(total, child)) children.push(make(child, node));
      }
      return children;
    };
    return new CallNode(fn, parent, expand, () => descendants(stacks, stack)).add(total, stack);
  };
  return make(0);
}

/** The root's children are the functions that ran; below each are its callers. */
export function bottomUpTree(stacks: Stacks, own: Weights): CallNode {
  // A node stands for the stacks `leaves`, each walked up as far as its entry in `cursors`.
  const make = (fn: number, parent: CallNode | undefined, leaves: number[], cursors: number[]) => {
    const expand = (self: CallNode): CallNode[] => {
      const groups = new Map<number, { leaves: number[]; cursors: number[] }>();
      cursors.forEach((cursor, i) => {
        if (cursor === 0) return;
        const caller = stacks.function[cursor] ?? 0;
        const group = groups.get(caller) ?? { leaves: [], cursors: [] };
        groups.set(caller, group);
        group.leaves.push(leaves[i] ?? 0);
        group.cursors.push(stacks.parent[cursor] ?? 0);
      });
      return [...groups].map(([caller, group]) => make(caller, self, group.leaves, group.cursors));
    };
    const node = new CallNode(fn, parent, expand, () => flagged(stacks, leaves));
    for (const leaf of leaves) node.add(own, leaf);
    return node;
  };
  const sampled = [...stacks.parent.keys()].filter((stack) => hasWeight(own, stack));
  return make(NO_FUNCTION, undefined, sampled, sampled);
}

/** The nodes from the root down to `node`. */
export function ancestry(node: CallNode): CallNode[] {
  const nodes = [];
  for (let at: CallNode | undefined = node; at; at = at.parent) nodes.push(at);
  return nodes.reverse();
}

export function pathOf(node: CallNode): string {
  return ancestry(node)
    .slice(1)
    .map(({ fn }) => fn.toString(36))
    .join(".");
}

/** Follows as much of a `pathOf` as this tree has. */
export function followPath(root: CallNode, path: string): CallNode {
  let node = root;
  for (const step of path.split(".")) {
    const fn = Number.parseInt(step, 36);
    const child = node.children.find((candidate) => candidate.fn === fn);
    if (!child) break;
    node = child;
  }
  return node;
}
