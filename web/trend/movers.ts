/** Ranks figures by how far their newest runs are from those before. */
import type { Cut, History, Track } from "./data";
import { isHeadline, present } from "./figures";

export const RECENT_RUNS = 5;

/** A figure that the runs left out is known only to be small. */
export interface Level {
  value: number;
  isBound: boolean;
}

export interface Mover {
  track: Track;
  before: Level | null;
  after: Level | null;
  /** How far it moved at least. Null if that is not known. */
  rise: number | null;
  /** The same as a share of `before`. Null unless both are known, and for a rise from zero. */
  change: number | null;
  /** The rise as a share of the higher level or, for a detail, of the largest of its sort. */
  impact: number;
}

function median(values: number[]): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}

/** The median of the runs that tell anything. A run that lacks the figure tells its bound. */
function levelOf(track: Track, cut: Cut | undefined, from: number, to?: number): Level | null {
  const values = track.values.slice(from, to);
  const bounds = cut?.bounds.slice(from, to) ?? [];
  const highest = median(present(values.map((value, at) => value ?? bounds[at] ?? null)));
  const lowest = median(
    present(values.map((value, at) => value ?? (typeof bounds[at] === "number" ? 0 : null))),
  );
  return highest === null ? null : { value: highest, isBound: highest !== lowest };
}

function riseOf(before: Level | null, after: Level | null): number | null {
  if (!before || !after) return null;
  const rise = after.value - before.value;
  return (rise >= 0 && after.isBound) || (rise <= 0 && before.isBound) ? null : rise;
}

/** Looks at the newest `count` runs. */
export function findMovers({ runs, figures, cuts }: History, count: number): Mover[] {
  const first = Math.max(runs.length - count, 0);
  const split = runs.length - Math.min(RECENT_RUNS, Math.ceil((runs.length - first) / 2));
  const sortOf = (track: Track) => `${track.measure}/${track.unit}/${track.per}`;
  const largest = new Map<string, number>();
  const levels = figures.map((whole) => {
    const cut = cuts.find(
      ({ kind, measure, per }) =>
        kind === whole.kind && measure === whole.measure && per === whole.per,
    );
    const from = Math.max(first, whole.comparable_from);
    const before = from < split ? levelOf(whole, cut, from, split) : null;
    const after = levelOf(whole, cut, Math.max(from, split));
    const height = Math.max(Math.abs(before?.value ?? 0), Math.abs(after?.value ?? 0));
    if (!isHeadline(whole))
      largest.set(sortOf(whole), Math.max(largest.get(sortOf(whole)) ?? 0, height));
    return { track: { ...whole, values: whole.values.slice(first) }, before, after, height };
  });
  return levels.map(({ track, before, after, height }) => {
    const rise = riseOf(before, after);
    const isExact = before?.value && !before.isBound && !after?.isBound;
    const change = rise !== null && isExact ? rise / Math.abs(before.value) : null;
    const whole = isHeadline(track) ? height : (largest.get(sortOf(track)) ?? height);
    return { track, before, after, rise, change, impact: rise ? Math.abs(rise) / whole : 0 };
  });
}
