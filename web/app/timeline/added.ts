/** Tracks that the user adds: a query's rows, or a critical path. The page holds all their items. */
import type { Kept } from "../../shared/kept";
import type { Details, Spans, Track } from "./data";
import type { Content } from "./loader";

/** Deeper items share the last lane. */
const MOST_LANES = 24;

export interface NewItem extends Pick<Details, "name" | "start" | "dur"> {
  /** One for each of the track's columns. */
  cells?: (string | null)[];
  flows?: Details["flows"];
}

/** It repeats little, since the browser stores only about 5 MB for a tab. */
export interface AddedTrack {
  /** Its id is negative. */
  track: Track;
  columns: string[];
  /** An item's id is its index. */
  items: (NewItem & { depth: number })[];
}

export function isAdded(track: number): boolean {
  return track < 0;
}

/** Each item goes into the first lane that is free. A track of the same name is replaced. */
export function addTrack(
  added: Kept<AddedTrack[]>,
  name: string,
  items: NewItem[],
  columns: string[] = [],
): void {
  const id = Math.min(0, ...added.value.map(({ track }) => track.id)) - 1;
  const ends: number[] = [];
  const placed = [...items]
    .sort((a, b) => a.start - b.start || b.dur - a.dur)
    .map((item) => {
      const free = ends.findIndex((end) => end <= item.start);
      const depth = free >= 0 ? free : Math.min(ends.length, MOST_LANES - 1);
      ends[depth] = item.start + item.dur;
      return { ...item, depth };
    });
  const track: Track = { id, kind: "slices", name, depth: ends.length };
  added.set([
    ...added.value.filter((other) => other.track.name !== name),
    { track, columns, items: placed },
  ]);
}

export function detailsOf({ track, columns, items }: AddedTrack, id: number): Details | undefined {
  const item = items[id];
  if (!item) return undefined;
  const facts = columns.map((name, at): [string, string] => [name, item.cells?.[at] ?? "NULL"]);
  return { flows: [], ...item, track: track.id, id, facts, args: [] };
}

export function contentOf({ items }: AddedTrack): Content {
  const ids = [...items.keys()];
  const data: Spans = {
    id: ids,
    start: items.map(({ start }) => start),
    dur: items.map(({ dur }) => dur),
    depth: items.map(({ depth }) => depth),
    name: ids,
    names: items.map(({ name }) => name),
  };
  return { start: 0, end: Number.POSITIVE_INFINITY, step: 1, data };
}
