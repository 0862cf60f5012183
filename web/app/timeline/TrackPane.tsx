import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { beginDrawing } from "../../shared/canvas";
import { type Point, Tooltip } from "../../shared/controls";
import { useInk, useSize } from "../../shared/hooks";
import { ErrorNotice } from "../../shared/Loaded";
import { formatDuration, formatValue } from "../../shared/units";
import { type Details, type Group, isLevels, type Place, type Span } from "./data";
import { useContents } from "./loader";
import { levelAt, paintGrid, paintRow, paintSelection, type Scale, spanAt } from "./paint";
import { heightOf, LABEL_WIDTH, LANE_HEIGHT, type Row, rowsBetween, trackIds } from "./rows";
import { type Move, panned, zoomed } from "./viewport";

/** A press that moves less than this is a click. */
const DRAG_SLACK = 4;
const WHEEL_ZOOM = 1.004;
const NO_TRACK = -1;
const PRELOADED_PIXELS = 150;

export interface Range extends Span {
  tracks: number[];
}

export interface PaneProps {
  base: string;
  scale: Scale;
  search: string;
  selected: Details | undefined;
  range: Range | undefined;
  pins: number[];
  /** Where the pointer is across the window, from 0 to 1. */
  anchor: { current: number };
  move: Move;
  isOpen: (group: Group) => boolean;
  onToggle: (group: Group) => void;
  onPin: (track: number) => void;
  onSelect: (place: Place | undefined) => void;
  onRange: (range: Range, finished: boolean) => void;
}

interface Props extends PaneProps {
  rows: Row[];
  pinned?: boolean;
  /** A place to scroll to. */
  reveal?: Pick<Place, "track" | "depth">;
}

function RowLabel({ row, pinned, pins, isOpen, onToggle, onPin }: Props & { row: Row }) {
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
  const isPinned = pins.includes(track.id);
  return (
    <div class={`label ${track.kind}`} style={style} title={`${track.name} · ${group.name}`}>
      <span class="clip">
        {track.name} {pinned && <span class="muted">{group.name}</span>}
      </span>
      <button
        type="button"
        class="plain link pin"
        aria-label={`${isPinned ? "Unpin" : "Pin"} ${track.name}`}
        onClick={() => onPin(track.id)}
      >
        {isPinned ? "Unpin" : "Pin"}
      </button>
    </div>
  );
}

/** A scrolling list of tracks: labels as elements, and contents on one canvas. */
export function TrackPane(props: Props) {
  const { base, rows, scale, search, selected, range, anchor, move, reveal } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const press = useRef<Point & { dragged: boolean }>(undefined);
  const { height } = useSize(scroller);
  const ink = useInk();
  const [top, setTop] = useState(0);
  const [tip, setTip] = useState<{ at: Point; name: string; figure: string }>();
  const near = rowsBetween(rows, top - PRELOADED_PIXELS, top + height + PRELOADED_PIXELS);
  const { contents, error, loading } = useContents(base, trackIds(near), scale.window, scale.width);
  const rowOf = (id: number) => rows.find(({ track }) => track?.id === id);

  useLayoutEffect(() => {
    const context = beginDrawing(canvas.current, scale.width, height);
    if (!context) return;
    const scene = { context, scale, ink, search };
    paintGrid(scene, height);
    for (const row of rowsBetween(near, top, top + height)) {
      paintRow(scene, row, row.top - top, contents.get(row.track?.id ?? NO_TRACK));
      if (!range?.tracks.includes(row.track?.id ?? NO_TRACK)) continue;
      const [x, width] = scale.extent(range.start, range.end - range.start);
      context.fillStyle = "#4d8dff33";
      context.fillRect(x, row.top - top, width, row.height);
    }
    if (!selected) return;
    paintSelection(scene, selected, (id) => {
      const row = rowOf(id);
      return row && row.top - top;
    });
  }, [rows, contents, scale, ink, search, selected, range, top, height]);

  const revealTop = reveal && (rowOf(reveal.track)?.top ?? Number.NaN) + reveal.depth * LANE_HEIGHT;
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || height === 0 || revealTop === undefined || Number.isNaN(revealTop)) return;
    const offset = revealTop - element.scrollTop;
    if (offset < 0 || offset > height - 3 * LANE_HEIGHT) element.scrollTop = revealTop - height / 4;
  }, [reveal, height, Number.isNaN(revealTop)]);

  const locate = (event: MouseEvent) => {
    const frame = canvas.current?.getBoundingClientRect() ?? { left: 0, top: 0 };
    const x = Math.max(0, Math.min(event.clientX - frame.left, scale.width));
    const y = event.clientY - frame.top + top;
    const [row] = rowsBetween(near, y, y);
    const content = contents.get(row?.track?.id ?? NO_TRACK);
    const place = row && content && spanAt(row, content, scale, x, y - row.top);
    return { x, y, row, content, place };
  };

  const rangeFrom = (from: Point, to: Point): Range => ({
    start: scale.time(Math.min(from.x, to.x)),
    end: scale.time(Math.max(from.x, to.x)),
    tracks: trackIds(rowsBetween(rows, Math.min(from.y, to.y), Math.max(from.y, to.y))),
  });

  const hover = (event: PointerEvent) => {
    const { x, row, content, place } = locate(event);
    const at = { x: event.clientX, y: event.clientY };
    const level =
      content && isLevels(content.data) ? levelAt(content.data, scale.time(x)) : undefined;
    if (place) setTip({ at, name: place.name, figure: place.dur ? formatDuration(place.dur) : "" });
    else if (level === undefined || !row?.track) setTip(undefined);
    else
      setTip({ at, name: row.track.name, figure: formatValue(level, row.track.unit ?? "count") });
  };

  const onPointerMove = (event: PointerEvent) => {
    const [from, to] = [press.current, locate(event)];
    anchor.current = to.x / scale.width;
    if (!from) return hover(event);
    from.dragged ||= Math.abs(to.x - from.x) > DRAG_SLACK;
    setTip(undefined);
    if (event.shiftKey || event.buttons > 1) move((w) => panned(w, -event.movementX / scale.width));
    else if (from.dragged) props.onRange(rangeFrom(from, to), false);
  };

  const onPointerUp = (event: PointerEvent) => {
    const [from, to] = [press.current, locate(event)];
    press.current = undefined;
    if (!from || event.button !== 0 || (from.dragged && event.shiftKey)) return;
    if (from.dragged) props.onRange(rangeFrom(from, to), true);
    else props.onSelect(to.place);
  };

  const onWheel = (event: WheelEvent) => {
    const across = event.shiftKey ? event.deltaY || event.deltaX : event.deltaX;
    const at = locate(event).x / scale.width;
    if (event.ctrlKey || event.metaKey) move((w) => zoomed(w, WHEEL_ZOOM ** -event.deltaY, at));
    else if (Math.abs(across) >= Math.abs(event.deltaY))
      move((w) => panned(w, across / scale.width));
    else return;
    event.preventDefault();
  };

  return (
    <div
      ref={scroller}
      class={props.pinned ? "tracks pinned" : "tracks"}
      aria-busy={loading}
      onScroll={(event) => setTop(event.currentTarget.scrollTop)}
    >
      <div class="sheet" style={{ height: `${heightOf(rows)}px` }}>
        <canvas
          ref={canvas}
          style={{ marginLeft: `${LABEL_WIDTH}px` }}
          onWheel={onWheel}
          onPointerDown={(event) => {
            press.current = { ...locate(event), dragged: false };
            event.currentTarget.setPointerCapture(event.pointerId);
          }}
          onPointerMove={onPointerMove}
          onPointerUp={onPointerUp}
          onPointerLeave={() => setTip(undefined)}
        />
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
