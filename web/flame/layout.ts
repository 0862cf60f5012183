/** Where an icicle graph's boxes go. */
import { ancestry, type CallNode } from "./tree";

export const ROW_HEIGHT = 18;
const NARROWEST_BOX = 0.6;
const NARROWEST_CROWD = 4;

export interface Box {
  node: CallNode;
  x: number;
  width: number;
  /** Where its children go that are each too narrow to see. A blank would pass for its own time. */
  crowd?: { x: number; width: number; count: number };
}

/** The boxes wide enough to see, row by row and left to right, with `zoom` at full width. */
export function layOut(zoom: CallNode, width: number): Box[][] {
  const rows: Box[][] = ancestry(zoom).map((node) => [{ node, x: 0, width }]);
  const scale = zoom.size > 0 ? width / zoom.size : 0;
  for (let row = rows.at(-1) ?? []; ; ) {
    const below: Box[] = [];
    for (const box of row) {
      let x = box.x;
      const crowd = { width: 0, count: 0 };
      for (const node of box.node.children) {
        const childWidth = node.size * scale;
        if (childWidth < NARROWEST_BOX) {
          crowd.width += childWidth;
          crowd.count++;
        } else {
          below.push({ node, x, width: childWidth });
          x += childWidth;
        }
      }
      if (crowd.width >= NARROWEST_CROWD) box.crowd = { ...crowd, x };
    }
    if (below.length === 0 && !row.some((box) => box.crowd)) return rows;
    rows.push(below);
    row = below;
  }
}

export function nodeAt(rows: Box[][], x: number, y: number): CallNode | undefined {
  const row = rows[Math.floor(y / ROW_HEIGHT)];
  return row?.find((box) => x >= box.x && x < box.x + box.width)?.node;
}

/** The node that an arrow key leads to. */
export function neighbour(rows: Box[][], node: CallNode, key: string): CallNode | undefined {
  if (key === "ArrowUp") return node.parent;
  if (key === "ArrowDown") return rows[node.depth + 1]?.find((b) => b.node.parent === node)?.node;
  const row = rows[node.depth] ?? [];
  const index = row.findIndex((box) => box.node === node);
  return row[index + (key === "ArrowLeft" ? -1 : 1)]?.node;
}
