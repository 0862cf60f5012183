/** The timeline's part of the API (docs/ui-api.md). Times are nanoseconds since the start. */
import { formatMetric, formatValue, type Unit } from "../../shared/units";

export type TrackKind =
  "cpu" | "states" | "slices" | "expected" | "actual" | "counter" | "logs" | "dumps" | "samples";

export interface Track {
  id: number;
  kind: TrackKind;
  name: string;
  /** Rows of nested slices. */
  depth: number;
  /** Of a counter, whose values times `scale` are in this unit, or in `symbol`. */
  unit?: Unit;
  scale?: number;
  symbol?: string;
  /** Of a CPU's idle state: what to call each level, from -1 on. */
  states?: string[];
  /** Of a thread's track. */
  utid?: number;
  tid?: number;
}

export interface Group {
  id: number;
  name: string;
  open: boolean;
  tracks: Track[];
}

export interface Tracks {
  duration: number;
  groups: Group[];
}

/** Parallel arrays, in order of depth and then time. `name` indexes `names`. */
export interface Spans {
  id: number[];
  start: number[];
  dur: number[];
  depth: number[];
  name: number[];
  names: string[];
  /** What decides the colour, where the name does not: a process, a jank tag, a log level. */
  tag?: number[];
  /** The percentage of its step that an item and the others that it stands for fill. */
  busy?: number[];
}

/** From each `start` on the counter is `last`, having ranged from `min` to `max` in that step. */
export interface Levels {
  id: number[];
  start: number[];
  min: number[];
  max: number[];
  last: number[];
  /** Over the whole recording. */
  lowest: number;
  highest: number;
}

/** By track id. */
export type Visible = Record<string, Spans | Levels>;

export interface Span {
  start: number;
  end: number;
}

/** A moment or a stretch of time that the user has marked. */
export interface Mark extends Span {
  name: string;
}

/** A stretch of some tracks. */
export interface Range extends Span {
  tracks: number[];
}

/** Something on a track: enough to find it, draw around it and ask for its details. */
export interface Place {
  track: number;
  id: number;
  name: string;
  start: number;
  dur: number;
  depth: number;
}

export interface Flow extends Place {
  direction: "in" | "out";
  /** How it is related, as "Comes from". */
  label: string;
  /** The thread or track of the other end. */
  where: string;
}

export interface Details extends Place {
  facts: [string, string][];
  args: [string, string][];
  flows: Flow[];
}

export function isLevels(content: Spans | Levels): content is Levels {
  return "last" in content;
}

const IDLE = "idle";
const METRIC_SYMBOLS = ["Hz", "A", "Ah", "V", "J", "W"];

/** A counter's value in its real unit. */
export function formatLevel(level: number, track: Track) {
  const { unit = "count", scale = 1, symbol = "", states } = track;
  if (states) return states[level + 1] ?? `Idle state ${level}`;
  if (METRIC_SYMBOLS.includes(symbol)) return formatMetric(level * scale, symbol);
  return formatValue(level * scale, unit) + (["", "%"].includes(symbol) ? symbol : ` ${symbol}`);
}

/** The level that a counter's area is filled from. */
export function baseLevel({ symbol }: Track): number {
  return symbol === IDLE ? -1 : 0;
}

export function formatTime(time: number): string {
  return `${(time / 1e9).toFixed(6)} s`;
}

export function parseSpan(text: string | null): Span | undefined {
  const [start, end] = (text ?? "").split("_").map(Number);
  return start !== undefined && end !== undefined && end > start ? { start, end } : undefined;
}

export function spanText({ start, end }: Span): string {
  return `${Math.floor(start)}_${Math.ceil(end)}`;
}
