import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { beginDrawing } from "../../shared/canvas";
import { Tooltip } from "../../shared/controls";
import { useInk, useSize } from "../../shared/hooks";
import { ErrorNotice } from "../../shared/Loaded";
import { isAdded } from "./added";
import type { Details, Mark, Place, Range } from "./data";
import type { Layout } from "./layout";
import { type Content, useContents } from "./loader";
import { paintGrid, paintMarks, paintRow, paintSelection, type Scene } from "./paint";
import { type PointerProps, usePointer } from "./pointer";
import { heightOf, LABEL_WIDTH, LANE_HEIGHT, type Row, rowsBetween, trackIds } from "./rows";

const PRELOADED_PIXELS = 150;
const RANGE_COLOR = "#4d8dff2b";

export interface PaneProps extends PointerProps {
  base: string;
  search: string;
  selected: Details | undefined;
  range: Range | undefined;
  marks: Mark[];
  layout: Layout;
  /** A place to scroll to. */
  reveal: Pick<Place, "track" | "depth"> | undefined;
}

interface Props extends PaneProps {
  rows: Row[];
  pinned?: boolean;
}

function RowLabel({ row, pinned, layout }: Props & { row: Row }) {
  const { pins, isOpen, onToggle, onPin } = layout;
  const { group, track } = row;
  const style = { top: `${row.top}px`, height: `${row.height}px`, width: `${LABEL_WIDTH}px` };
  if (!track) {
    return (
      <button
        type="button"
        class="plain label heading"
        style={{ ...style, width: "100%" }}
        aria-expanded={isOpen(group)}
        onClick={() => onToggle(group)}
      >
        <span class="clip">{group.name}</span>
      </button>
    );
  }
  const action = isAdded(track.id) ? "Remove" : pins.includes(track.id) ? "Unpin" : "Pin";
  return (
    <div
      class={`label ${track.kind}`}
      style={style}
      title={[track.name, group.name].filter(Boolean).join(" · ")}
    >
      <span class="clip">
        {track.name} {pinned && <span class="muted">{group.name}</span>}
      </span>
      <button
        type="button"
        class="plain link pin"
        aria-label={`${action} ${track.name}`}
        onClick={() => onPin(track.id)}
      >
        {action}
      </button>
    </div>
  );
}

function rowOf(rows: Row[], id: number): Row | undefined {
  return rows.find(({ track }) => track?.id === id);
}

function paintPane(
  scene: Scene,
  { rows, range, selected, marks }: Props,
  contents: Map<number, Content>,
  top: number,
  height: number,
): void {
  paintGrid(scene, height);
  for (const row of rowsBetween(rows, top, top + height)) {
    if (!row.track) continue;
    paintRow(scene, row, row.top - top, contents.get(row.track.id));
    if (!range?.tracks.includes(row.track.id)) continue;
    const [x, width] = scene.scale.extent(range.start, range.end - range.start);
    scene.context.fillStyle = RANGE_COLOR;
    scene.context.fillRect(x, row.top - top, width, row.height);
  }
  paintMarks(scene, marks, height);
  const onCanvas = (id: number) => {
    const row = rowOf(rows, id);
    return row && { ...row, top: row.top - top };
  };
  if (selected) paintSelection(scene, selected, onCanvas);
}

/** A scrolling list of tracks: labels as elements, and contents on one canvas. */
export function TrackPane(props: Props) {
  const { base, rows, scale, search, selected, range, marks, layout, reveal } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const { height } = useSize(scroller);
  const ink = useInk();
  const [top, setTop] = useState(0);
  const near = rowsBetween(rows, top - PRELOADED_PIXELS, top + height + PRELOADED_PIXELS);
  const { fetched, error, loading } = useContents(base, trackIds(near), scale.window, scale.width);
  const { addedContents } = layout;
  const contents = useMemo(() => new Map([...fetched, ...addedContents]), [fetched, addedContents]);
  const { tip, handlers } = usePointer({ ...props, contents, top });

  useLayoutEffect(() => {
    const context = beginDrawing(canvas.current, scale.width, height);
    if (context) paintPane({ context, scale, ink, search }, props, contents, top, height);
  }, [rows, contents, scale, ink, search, selected, range, marks, top, height]);

  // NaN until its group is open. Opening another group moves it, but must not scroll.
  const revealTop =
    ((reveal && rowOf(rows, reveal.track))?.top ?? Number.NaN) + (reveal?.depth ?? 0) * LANE_HEIGHT;
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || height === 0) return;
    const offset = revealTop - element.scrollTop;
    if (offset < 0 || offset > height - LANE_HEIGHT) element.scrollTop = revealTop - height / 4;
  }, [reveal, height, Number.isNaN(revealTop)]);

  return (
    <div
      ref={scroller}
      class={props.pinned ? "tracks pinned" : "tracks"}
      aria-busy={loading}
      onScroll={(event) => setTop(event.currentTarget.scrollTop)}
    >
      <div class="sheet" style={{ height: `${heightOf(rows)}px` }}>
        <canvas ref={canvas} style={{ marginLeft: `${LABEL_WIDTH}px` }} {...handlers} />
        {near.map((row) => (
          <RowLabel key={row.track?.id ?? `group ${row.group.id}`} {...props} row={row} />
        ))}
      </div>
      <ErrorNotice error={error} />
      {tip && (
        <Tooltip at={tip.at}>
          <strong>{tip.name}</strong>
          {tip.figure}
        </Tooltip>
      )}
    </div>
  );
}
