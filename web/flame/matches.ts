/** Stepping through the boxes that a search has found. */
import { useMemo, useState } from "preact/hooks";
import { ancestry, type CallNode } from "./tree";

/** A whole bottom-up tree can be far larger than its profile. */
const MOST_VISITED = 200_000;
/** A match is easy to see if the zoomed box is at most this many times as wide. */
const WIDEST_CONTEXT = 30;

/** The outermost boxes of found functions, widest first. */
export function matchingNodes(root: CallNode, found: boolean[]): CallNode[] {
  const matches = [];
  const waiting = [root];
  for (const node of waiting) {
    if (found[node.fn]) matches.push(node);
    else if (waiting.length < MOST_VISITED) for (const child of node.children) waiting.push(child);
  }
  return matches.sort((a, b) => b.size - a.size);
}

/** The zoom if `node` is easy to see in it, and otherwise the outermost box in which it is. */
export function zoomFor(node: CallNode, zoom: CallNode): CallNode {
  const wideEnough = ancestry(node).filter(({ size }) => size <= node.size * WIDEST_CONTEXT);
  return wideEnough.includes(zoom) ? zoom : (wideEnough[0] ?? node);
}

export function useMatches(
  root: CallNode,
  found: boolean[] | undefined,
  onGo: (node: CallNode) => void,
) {
  // Nothing is looked for until the first step, so that typing stays quick.
  const search = useMemo(() => ({ root, found }), [root, found]);
  const [state, setState] = useState<{ search: object; nodes: CallNode[]; position: number }>();
  const current = state?.search === search ? state : undefined;
  const step = (backwards: boolean) => {
    const nodes = current?.nodes ?? (found ? matchingNodes(root, found) : []);
    const from = current?.position ?? (backwards ? 0 : -1);
    const position = (from + (backwards ? -1 : 1) + nodes.length) % nodes.length;
    const node = nodes[position];
    if (!node) return;
    setState({ search, nodes, position });
    onGo(node);
  };
  const label = current && `${current.position + 1} of ${current.nodes.length}`;
  return { step, label, node: current?.nodes[current.position] };
}
