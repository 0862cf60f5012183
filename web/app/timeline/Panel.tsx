/** The panes around the tracks, whose heights the user can drag. */
import type { ComponentChildren } from "preact";
import { Kept, useKept } from "../../shared/kept";

const USUAL_HEIGHT = 280;
const LEAST_HEIGHT = 40;

const heights = new Kept<Record<string, number>>({}, "sonde.timeline.heights");

export function useHeight(pane: string, usual: number) {
  const [all, setAll] = useKept(heights);
  return [all[pane] ?? usual, (height: number) => setAll({ ...all, [pane]: height })] as const;
}

/** An edge of its parent. */
export function Grip({
  edge,
  onResize,
}: {
  edge: "top" | "bottom";
  onResize: (height: number) => void;
}) {
  return (
    <div
      class={`grip ${edge}`}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientY }) => {
        const pane = currentTarget.parentElement?.getBoundingClientRect();
        if (!pane || !currentTarget.hasPointerCapture(pointerId)) return;
        onResize(
          Math.max(LEAST_HEIGHT, edge === "top" ? pane.bottom - clientY : clientY - pane.top),
        );
      }}
    />
  );
}

interface Props {
  label: string;
  toolbar: ComponentChildren;
  children: ComponentChildren;
}

/** A pane below the tracks. */
export function Panel({ label, toolbar, children }: Props) {
  const [height, setHeight] = useHeight(label, USUAL_HEIGHT);
  return (
    <aside class="panel" aria-label={label} style={{ height: `${height}px` }}>
      <Grip edge="top" onResize={setHeight} />
      <div class="toolbar">{toolbar}</div>
      {children}
    </aside>
  );
}
