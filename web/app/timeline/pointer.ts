/** What the mouse does on a canvas of tracks: point, select, select a range, pan and zoom. */
import { useRef, useState } from "preact/hooks";
import type { Point } from "../../shared/controls";
import { formatDuration } from "../../shared/units";
import { formatLevel, isLevels, type Place, type Range, type Track } from "./data";
import type { Content } from "./loader";
import { levelAt, type Scale, spanAt } from "./paint";
import { type Row, rowsBetween, trackIds } from "./rows";
import { type Move, panned, zoomed } from "./viewport";

/** A press that moves less than this is a click. */
const DRAG_SLACK = 4;
const WHEEL_ZOOM = 1.004;

export interface PointerProps {
  scale: Scale;
  /** Where the pointer is across the window, from 0 to 1. */
  anchor: { current: number };
  move: Move;
  onSelect: (place: Place | undefined) => void;
  /** A sleeping thread is drawn as a gap, of which the page has no item. */
  onSelectGap: (track: number, time: number) => void;
  onRange: (range: Range, finished: boolean) => void;
}

interface Surface extends PointerProps {
  rows: Row[];
  contents: Map<number, Content>;
  /** How far the rows are scrolled. */
  top: number;
}

interface Spot extends Point {
  place?: Place;
  track?: Track;
  tip?: { name: string; figure: string };
}

function locate({ rows, contents, top, scale }: Surface, event: MouseEvent): Spot {
  const point = { x: Math.max(0, Math.min(event.offsetX, scale.width)), y: event.offsetY + top };
  const [row] = rowsBetween(rows, point.y, point.y);
  const content = row?.track && contents.get(row.track.id);
  if (!row?.track || !content) return point;
  if (isLevels(content.data)) {
    const found = levelAt(row.track, content.data, scale.time(point.x));
    const tip = found && { name: row.track.name, figure: formatLevel(found.level, row.track) };
    return { ...point, place: found?.place, tip };
  }
  const place = spanAt(row, content, scale, point.x, point.y - row.top);
  const tip = place && { name: place.name, figure: place.dur ? formatDuration(place.dur) : "" };
  return { ...point, place, tip, track: row.track };
}

function rangeBetween({ rows, scale }: Surface, from: Point, to: Point): Range {
  return {
    start: scale.time(Math.min(from.x, to.x)),
    end: scale.time(Math.max(from.x, to.x)),
    tracks: trackIds(rowsBetween(rows, Math.min(from.y, to.y), Math.max(from.y, to.y))),
  };
}

function turnWheel({ move, scale }: Surface, event: WheelEvent): void {
  const { deltaX, deltaY, offsetX } = event;
  const across = event.shiftKey ? deltaY || deltaX : deltaX;
  if (event.ctrlKey || event.metaKey) {
    move((window) => zoomed(window, WHEEL_ZOOM ** -deltaY, offsetX / scale.width));
  } else if (Math.abs(across) >= Math.abs(deltaY)) {
    move((window) => panned(window, across / scale.width));
  } else {
    return;
  }
  event.preventDefault();
}

export function usePointer(surface: Surface) {
  const { scale, anchor, move, onRange, onSelect, onSelectGap } = surface;
  const press = useRef<Point & { dragged: boolean; pans: boolean }>(undefined);
  const [tip, setTip] = useState<Spot["tip"] & { at: Point }>();
  const handlers = {
    onWheel: (event: WheelEvent) => turnWheel(surface, event),
    onPointerLeave: () => setTip(undefined),
    onPointerDown: (event: PointerEvent) => {
      if (event.button > 1) return;
      const pans = event.shiftKey || event.button === 1;
      press.current = { ...locate(surface, event), dragged: false, pans };
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
    },
    onPointerMove: (event: PointerEvent) => {
      const [from, to] = [press.current, locate(surface, event)];
      anchor.current = to.x / scale.width;
      setTip(
        to.tip && !from ? { ...to.tip, at: { x: event.clientX, y: event.clientY } } : undefined,
      );
      if (!from) return;
      from.dragged ||= Math.abs(to.x - from.x) > DRAG_SLACK;
      if (from.pans) move((window) => panned(window, -event.movementX / scale.width));
      else if (from.dragged) onRange(rangeBetween(surface, from, to), false);
    },
    onPointerUp: (event: PointerEvent) => {
      const [from, to] = [press.current, locate(surface, event)];
      press.current = undefined;
      if (!from || from.pans) return;
      if (from.dragged) onRange(rangeBetween(surface, from, to), true);
      else if (!to.place && to.track?.kind === "states") onSelectGap(to.track.id, scale.time(to.x));
      else onSelect(to.place);
    },
  };
  return { tip, handlers };
}
