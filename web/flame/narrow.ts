/** Stacks with some frames hidden, or cut to what lies below or above one function or library. */
import {
  addTo,
  emptyWeights,
  libraryPath,
  type ProfileData,
  type Stacks,
  type Weights,
} from "./data";

/** "function NAME" or "library PATH". Names last from one profile to the next, and numbers do not. */
export type Target = string;

export function functionTarget(data: ProfileData, fn: number): Target {
  return `function ${data.functions.name[fn]}`;
}

export function libraryTarget(data: ProfileData, fn: number): Target {
  return `library ${libraryPath(data, fn)}`;
}

export function targetName(target: Target): string {
  return target.slice(target.indexOf(" ") + 1);
}

/** Which functions are among the targets. */
export function targeted(data: ProfileData, targets: Target[]): boolean[] {
  return data.functions.name.map(
    (_, fn) =>
      targets.includes(functionTarget(data, fn)) || targets.includes(libraryTarget(data, fn)),
  );
}

const DROPPED = -1;

export interface Narrowed {
  stacks: Stacks;
  own: Weights;
  /** By earlier stack: the one that now has its weight, or DROPPED. */
  moved: Int32Array;
}

type Place = (parent: number, fn: number, call: (parent: number, fn: number) => number) => number;

/** `place` says where a stack goes, given where its parent went. `call` finds or adds a stack. */
function rebuild(before: Stacks, weights: Weights, root: number, place: Place): Narrowed {
  const stacks: Stacks = { parent: [0], function: [-1] };
  const known = new Map<number, number>();
  const call = (parent: number, fn: number) => {
    const key = fn * before.parent.length + parent;
    if (!known.has(key)) {
      known.set(key, stacks.parent.push(parent) - 1);
      stacks.function.push(fn);
    }
    return known.get(key) ?? 0;
  };
  const moved = new Int32Array(before.parent.length).fill(root);
  for (let stack = 1; stack < moved.length; stack++) {
    moved[stack] = place(
      moved[before.parent[stack] ?? 0] ?? root,
      before.function[stack] ?? 0,
      call,
    );
  }
  return { stacks, own: moveWeights(weights, moved, stacks.parent.length), moved };
}

function moveWeights(weights: Weights, moved: Int32Array, count: number): Weights {
  const own = emptyWeights(count);
  for (const key of ["weight", "samples", "baseline"] as const) {
    moved.forEach((to, from) => {
      if (to !== DROPPED) addTo(own[key], to, weights[key][from] ?? 0);
    });
  }
  return own;
}

/** A hidden frame's own weight goes to its caller, and its callees become that caller's. */
export function hiding(stacks: Stacks, own: Weights, hidden: boolean[]): Narrowed {
  return rebuild(stacks, own, 0, (parent, fn, call) => (hidden[fn] ? parent : call(parent, fn)));
}

/** The stacks that pass through a focused frame, each from the outermost such frame down. */
export function calleesOf(stacks: Stacks, own: Weights, focused: boolean[]): Narrowed {
  return rebuild(stacks, own, DROPPED, (parent, fn, call) => {
    if (parent !== DROPPED) return call(parent, fn);
    return focused[fn] ? call(0, fn) : DROPPED;
  });
}

/** The same stacks, each only as far as that frame. */
export function callersOf(stacks: Stacks, own: Weights, focused: boolean[]): Narrowed {
  const moved = new Int32Array(stacks.parent.length).fill(DROPPED);
  for (let stack = 1; stack < moved.length; stack++) {
    const above = moved[stacks.parent[stack] ?? 0] ?? DROPPED;
    moved[stack] = above === DROPPED && focused[stacks.function[stack] ?? 0] ? stack : above;
  }
  return { stacks, own: moveWeights(own, moved, moved.length), moved };
}

/** The weights of the stacks for which `keeps` holds. */
export function keeping(own: Weights, keeps: (stack: number) => boolean): Weights {
  const moved = Int32Array.from(own.weight, (_, stack) => (keeps(stack) ? stack : DROPPED));
  return moveWeights(own, moved, moved.length);
}
