/** How figures are named, written and ranked. */
import { formatShare, formatValue } from "../shared/units";
import type { Figure, Run, Track } from "./data";

/** The kinds of which a run has many, each a part of a whole. */
const DETAILS = new Map([
  ["function_self", "self"],
  ["function_total", "total"],
  ["thread", "thread"],
  ["slice_self", "slice, self"],
  ["slice_total", "slice"],
  ["startup_slice", "start-up"],
  ["heap_stack", "unreleased"],
  ["java_class", "class"],
]);

export function isHeadline(figure: Figure): boolean {
  return figure.watched || !DETAILS.has(figure.kind);
}

export function kindOf(figure: Figure): string {
  return `${DETAILS.get(figure.kind) ?? ""} ${figure.measure}`.trim();
}

export function amount(figure: Figure, value: number | null | undefined): string {
  if (value === null || value === undefined) return "missing";
  const per = figure.per === "second" ? "/s" : figure.per === "frame" ? "/frame" : "";
  if (figure.unit === "ns" || figure.unit === "bytes") return formatValue(value, figure.unit) + per;
  if (figure.unit === "share") return formatShare(value, 1);
  return (
    (Math.abs(value) < 1 ? `${Number(value.toPrecision(3))}` : formatValue(value, "count")) + per
  );
}

export function percent(change: number | null): string {
  return change === null ? "" : (change > 0 ? "+" : "") + formatShare(change, 1);
}

export function tone(figure: Figure, change: number | null): string {
  if (!change) return "";
  return change > 0 === figure.higher_is_better ? "good" : "bad";
}

export function runName(run: Run): string {
  if (/^[0-9a-f]{40,}$/.test(run.commit)) return run.commit.slice(0, 12);
  return run.commit || run.time.slice(0, 16).replace("T", " ");
}

export function present(values: (number | null)[]): number[] {
  return values.filter((value) => value !== null);
}

function median(values: (number | null)[]): number | null {
  const sorted = present(values).sort((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}

export interface Mover {
  track: Track;
  before: number | null;
  after: number | null;
  change: number | null;
  /** The change, with a detail's counted as a share of the largest figure of its sort. */
  impact: number;
}

export const RECENT_RUNS = 5;

/** Compares the newest runs with those before them. */
export function findMovers(tracks: Track[]): Mover[] {
  const sortOf = (figure: Figure) => `${figure.measure}/${figure.unit}/${figure.per}`;
  const largest = new Map<string, number>();
  const levels = tracks.map((track) => {
    const recent = Math.min(RECENT_RUNS, Math.ceil(track.values.length / 2));
    const before = median(track.values.slice(0, -recent));
    const after = median(track.values.slice(-recent));
    if (!isHeadline(track))
      largest.set(sortOf(track), Math.max(largest.get(sortOf(track)) ?? 0, before ?? 0));
    return { track, before, after };
  });
  return levels.map(({ track, before, after }) => {
    if (!before || after === null) return { track, before, after, change: null, impact: 0 };
    const whole = isHeadline(track) ? before : (largest.get(sortOf(track)) ?? before);
    const change = (after - before) / Math.abs(before);
    return { track, before, after, change, impact: Math.abs((after - before) / whole) };
  });
}
