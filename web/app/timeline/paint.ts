/** Draws tracks, and finds what was drawn at a point. */
import { fitText, type Ink } from "../../shared/canvas";
import { roundStep } from "../../shared/units";
import { spanColor } from "./colors";
import {
  baseLevel,
  type Details,
  formatLevel,
  isLevels,
  type Levels,
  type Place,
  type Span,
  type Spans,
  type Track,
} from "./data";
import type { Content } from "./loader";
import { LANE_HEIGHT, type Row, TRACK_PADDING } from "./rows";

const NARROWEST_LABELLED = 22;
const TICK_SPACING = 120;
const MARKER_RADIUS = 5;
const PICK_SLACK = 3;
/** The opacity of a step that is barely busy. */
const FAINTEST = 0.2;

export class Scale {
  readonly nsPerPixel: number;

  constructor(
    readonly window: Span,
    readonly width: number,
  ) {
    this.nsPerPixel = (window.end - window.start) / Math.max(width, 1);
  }

  x(time: number): number {
    return (time - this.window.start) / this.nsPerPixel;
  }

  time(x: number): number {
    return this.window.start + x * this.nsPerPixel;
  }

  /** Where a span is, cut off a little outside the canvas and at least a pixel wide. */
  extent(start: number, dur: number): [left: number, width: number] {
    const left = Math.max(this.x(start), -2);
    return [left, Math.max(Math.min(this.x(start + dur), this.width + 2) - left, 1)];
  }

  get tickStep(): number {
    return roundStep(Math.max(this.nsPerPixel * TICK_SPACING, 1));
  }

  ticks(): number[] {
    const step = this.tickStep;
    const first = Math.ceil(this.window.start / step);
    const count = Math.floor(this.window.end / step) - first + 1;
    return Array.from({ length: count }, (_, i) => (first + i) * step);
  }
}

export interface Scene {
  context: CanvasRenderingContext2D;
  scale: Scale;
  ink: Ink;
  /** In lower case. What does not hold it recedes. */
  search: string;
}

function laneTop(rowTop: number, depth: number): number {
  return rowTop + TRACK_PADDING + depth * LANE_HEIGHT;
}

function paintMarker(context: CanvasRenderingContext2D, x: number, top: number): void {
  const middle = top + LANE_HEIGHT / 2;
  context.beginPath();
  context.moveTo(x, middle - MARKER_RADIUS - 2);
  context.lineTo(x + MARKER_RADIUS, middle);
  context.lineTo(x, middle + MARKER_RADIUS + 2);
  context.lineTo(x - MARKER_RADIUS, middle);
  context.fill();
}

function paintSpans(scene: Scene, row: Row, top: number, content: Content, spans: Spans): void {
  const { context, scale, ink, search } = scene;
  const kind = row.track?.kind ?? "slices";
  const colors = new Map<number, string>();
  spans.start.forEach((start, i) => {
    const dur = spans.dur[i] ?? 0;
    if (start > scale.window.end || start + dur < scale.window.start) return;
    const [nameIndex, tagIndex] = [spans.name[i] ?? 0, spans.tag?.[i]];
    const name = spans.names[nameIndex] ?? "";
    const key = tagIndex ?? nameIndex;
    const color = colors.get(key) ?? spanColor(kind, name, spans.names[key] ?? "", ink.dark);
    colors.set(key, color);
    if (color === "transparent") return;

    const [x, exact] = scale.extent(start, dur);
    const y = laneTop(top, spans.depth[i] ?? 0);
    const busy = spans.busy?.[i] ?? 100;
    const recedes = search !== "" && kind === "slices" && !name.toLowerCase().includes(search);
    context.globalAlpha = recedes ? 0.25 : 1;
    context.fillStyle = color;
    if (kind === "dumps" || (kind === "slices" && dur === 0 && busy === 0)) {
      paintMarker(context, x, y);
    } else if (spans.busy && dur < content.step) {
      // Whole pixels, so that neighbouring steps neither overlap nor leave seams.
      const from = start - (start % content.step);
      const left = Math.round(scale.x(from));
      context.globalAlpha *= FAINTEST + ((1 - FAINTEST) * busy) / 100;
      context.fillRect(left, y, Math.round(scale.x(from + content.step)) - left, LANE_HEIGHT - 1);
    } else {
      context.fillRect(
        x,
        y,
        exact > 4 ? exact - 0.6 : Math.max(exact, spans.busy ? 1 : 2),
        LANE_HEIGHT - 1,
      );
    }
    if (exact < NARROWEST_LABELLED) return;
    context.fillStyle = ink.dark ? "#f4f6fa" : "#14171d";
    const left = Math.max(x, 0) + 3;
    context.fillText(fitText(context, name, x + exact - left - 3), left, y + LANE_HEIGHT / 2);
  });
  context.globalAlpha = 1;
}

function paintLevels({ context, scale, ink }: Scene, row: Row, top: number, levels: Levels): void {
  if (!row.track) return;
  const base = baseLevel(row.track);
  const floor = Math.min(levels.lowest, base);
  const range = Math.max(levels.highest, 0) - floor || 1;
  const y = (value = 0) => top + row.height - 2 - ((value - floor) / range) * (row.height - 5);
  const x = (time = 0) => Math.max(-2, Math.min(scale.x(time), scale.width + 2));
  const outline = new Path2D();
  levels.start.forEach((start, i) => {
    const left = x(start);
    for (const value of [levels.max[i], levels.min[i], levels.last[i]]) {
      outline.lineTo(left, y(value));
    }
    outline.lineTo(x(levels.start[i + 1] ?? Number.POSITIVE_INFINITY), y(levels.last[i]));
  });
  const area = new Path2D(outline);
  area.lineTo(scale.width + 2, y(base));
  area.lineTo(x(levels.start[0] ?? Number.POSITIVE_INFINITY), y(base));
  context.fillStyle = context.strokeStyle = ink.accent;
  context.globalAlpha = 0.16;
  context.fill(area);
  context.globalAlpha = 0.75;
  context.stroke(outline);

  const label = `up to ${formatLevel(levels.highest, row.track)}`;
  context.fillStyle = ink.page;
  context.fillRect(0, top + 1, context.measureText(label).width + 8, 14);
  context.globalAlpha = 1;
  context.fillStyle = ink.muted;
  context.fillText(label, 4, top + 8);
}

export function paintGrid({ context, scale, ink }: Scene, height: number): void {
  context.fillStyle = ink.line;
  for (const tick of scale.ticks()) context.fillRect(Math.round(scale.x(tick)), 0, 1, height);
}

export function paintMarks({ context, scale, ink }: Scene, marks: Span[], height: number): void {
  context.fillStyle = ink.warn;
  for (const time of marks.flatMap(({ start, end }) => [start, end])) {
    context.fillRect(Math.round(scale.x(time)), 0, 1, height);
  }
}

export function paintRow(scene: Scene, row: Row, top: number, content: Content | undefined): void {
  const { context, scale, ink } = scene;
  context.fillStyle = ink.line;
  context.fillRect(0, top + row.height - 1, scale.width, 1);
  if (!content) return;
  if (isLevels(content.data)) paintLevels(scene, row, top, content.data);
  else paintSpans(scene, row, top, content, content.data);
}

/** Outlines the selection and draws its flows. `rowOf` is where a track is on the canvas. */
export function paintSelection(
  { context, scale, ink }: Scene,
  selected: Details,
  rowOf: (track: number) => Row | undefined,
): void {
  const row = rowOf(selected.track);
  if (!row) return;
  const { top } = row;
  const y = laneTop(top, selected.depth);
  const [x, width] = scale.extent(selected.start, selected.dur);
  context.strokeStyle = context.fillStyle = ink.text;
  context.lineWidth = 2;
  const height = row.track?.kind === "counter" ? row.height - 2 * TRACK_PADDING : LANE_HEIGHT;
  context.strokeRect(x - 1, y - 1, width + 1, height + 1);
  context.lineWidth = 1;
  for (const flow of selected.flows) {
    const otherTop = rowOf(flow.track)?.top;
    if (otherTop === undefined) continue;
    // What ends a wait reaches it at its end.
    const isWakeup = row.track?.kind === "states";
    const endsWait = isWakeup && !selected.name.startsWith("Run");
    const time = selected.start + (endsWait ? selected.dur : 0);
    const here = { x: scale.x(time), y: y + LANE_HEIGHT / 2 };
    const there = {
      x: scale.x(isWakeup ? time : flow.start),
      y: laneTop(otherTop, flow.depth) + LANE_HEIGHT / 2,
    };
    const [from, to] = flow.direction === "out" ? [here, there] : [there, here];
    context.beginPath();
    context.moveTo(from.x, from.y);
    context.bezierCurveTo(from.x + 30, from.y, to.x - 40, to.y, to.x - 6, to.y);
    context.stroke();
    context.fill(new Path2D(`M${to.x} ${to.y}l-7 -4v8z`));
  }
}

/** The span at `x`, or one within a few pixels of it. `y` counts from the row's top. */
export function spanAt(row: Row, content: Content, scale: Scale, x: number, y: number) {
  const spans = content.data;
  if (isLevels(spans) || !row.track) return undefined;
  const lane = Math.floor((y - TRACK_PADDING) / LANE_HEIGHT);
  const depth = Math.max(0, Math.min(lane, row.track.depth - 1));
  let nearest: Place | undefined;
  let least = PICK_SLACK;
  for (const [i, start] of spans.start.entries()) {
    const dur = spans.dur[i] ?? 0;
    const distance = Math.max(scale.x(start) - x, x - scale.x(start + dur), 0);
    if (spans.depth[i] !== depth || distance > least) continue;
    least = distance;
    const name = spans.names[spans.name[i] ?? 0] ?? "";
    nearest = { track: row.track.id, id: spans.id[i] ?? 0, name, start, dur, depth };
  }
  return nearest;
}

/** The value that a counter has at `time`, and the place where it was set. */
export function levelAt(track: Track, levels: Levels, time: number) {
  const i = levels.start.findLastIndex((start) => start <= time);
  const [id, start, level] = [levels.id[i], levels.start[i], levels.last[i]];
  if (id === undefined || start === undefined || level === undefined) return undefined;
  const place: Place = { track: track.id, id, name: track.name, start, dur: 0, depth: 0 };
  return { level, place };
}
