import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { beginDrawing } from "../shared/canvas";
import { type Point, Tooltip } from "../shared/controls";
import { useInk, useSize } from "../shared/hooks";
import { functionName, type ProfileData } from "./data";
import { layOut, neighbour, nodeAt, ROW_HEIGHT } from "./layout";
import { paintIcicle } from "./paint";
import type { CallNode } from "./tree";

/** How many callers stay in sight above a box that was zoomed to. */
const CONTEXT_ROWS = 3;

interface Props {
  data: ProfileData;
  zoom: CallNode;
  /** A box to outline and bring into sight. */
  match: CallNode | undefined;
  rootLabel: string;
  falseRoots: number[] | undefined;
  found: boolean[] | undefined;
  differential: boolean;
  describe: (node: CallNode) => ComponentChildren;
  onZoom: (node: CallNode) => void;
}

/** The graph itself. The canvas is only as tall as its window, however deep the stacks are. */
export function Icicle({ describe, onZoom, match, ...shown }: Props) {
  const { data, zoom } = shown;
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width, height } = useSize(scroller);
  const ink = useInk();
  const [top, setTop] = useState(0);
  const [pointed, setPointed] = useState<{ node: CallNode; at: Point }>();
  const rows = useMemo(() => layOut(zoom, width), [zoom, width]);

  useLayoutEffect(() => {
    const context = beginDrawing(canvas.current, width, height);
    const scene = { ...shown, rows, ink };
    if (context) paintIcicle(context, scene, top, height);
  }, [...Object.values(shown), rows, ink, top, width, height]);

  useLayoutEffect(() => {
    setPointed(undefined);
    scroller.current?.scrollTo({ top: (zoom.depth - CONTEXT_ROWS) * ROW_HEIGHT });
  }, [zoom]);

  useLayoutEffect(() => {
    if (!match) return;
    scroller.current?.scrollTo({ top: match.depth * ROW_HEIGHT - height / 2 });
    scroller.current?.scrollIntoView({ block: "nearest" });
  }, [match, zoom]);

  const boxOf = (node: CallNode) => rows[node.depth]?.find((box) => box.node === node);

  const nodeUnder = (event: MouseEvent) => {
    const frame = canvas.current?.getBoundingClientRect();
    return frame && nodeAt(rows, event.clientX - frame.left, event.clientY - frame.top + top);
  };

  const pointAt = (node: CallNode) => {
    const [element, box] = [scroller.current, boxOf(node)];
    if (!element || !box) return;
    const y = node.depth * ROW_HEIGHT;
    element.scrollTop = Math.min(y, Math.max(element.scrollTop, y + ROW_HEIGHT - height));
    const frame = element.getBoundingClientRect();
    const x = frame.left + box.x + Math.min(box.width / 2, 80);
    setPointed({ node, at: { x, y: frame.top + y - element.scrollTop + ROW_HEIGHT / 2 } });
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const node = pointed?.node ?? zoom;
    if (event.key.startsWith("Arrow")) pointAt(neighbour(rows, node, event.key) ?? node);
    else if (event.key === "Enter") onZoom(node);
    else if (event.key === "Backspace") onZoom(zoom.parent ?? zoom);
    else return;
    event.preventDefault();
  };

  const marked = pointed?.node ?? match;
  const outlined = marked && boxOf(marked);
  return (
    <div ref={scroller} class="icicle" onScroll={(event) => setTop(event.currentTarget.scrollTop)}>
      <div style={{ height: `${rows.length * ROW_HEIGHT}px` }}>
        <canvas
          ref={canvas}
          tabIndex={0}
          aria-label="Flame graph. Arrow keys move, Enter zooms in, Backspace zooms out."
          class={pointed ? "pointing" : ""}
          onKeyDown={onKeyDown}
          onBlur={() => setPointed(undefined)}
          onMouseLeave={() => setPointed(undefined)}
          onMouseMove={(event) => {
            const node = nodeUnder(event);
            setPointed(node && { node, at: { x: event.clientX, y: event.clientY } });
          }}
          onClick={(event) => onZoom(nodeUnder(event) ?? zoom)}
          onCopy={(event) => {
            event.clipboardData?.setData("text", functionName(data, (pointed?.node ?? zoom).fn));
            event.preventDefault();
          }}
        />
        {outlined && (
          <div
            class="outline"
            style={{
              left: `${outlined.x}px`,
              top: `${outlined.node.depth * ROW_HEIGHT}px`,
              width: `${Math.max(outlined.width - 1, 2)}px`,
              height: `${ROW_HEIGHT - 1}px`,
            }}
          />
        )}
      </div>
      {pointed && <Tooltip at={pointed.at}>{describe(pointed.node)}</Tooltip>}
    </div>
  );
}
