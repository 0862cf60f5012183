/** Tracks that the user adds: a query's rows, or a critical path. The page holds all their items. */
import type { Kept } from "../../shared/kept";
import type { Details, Spans, Track } from "./data";
import type { Content } from "./loader";

/** Deeper items share the last lane. */
const MOST_LANES = 24;

export type NewItem = Pick<Details, "name" | "start" | "dur" | "facts" | "flows">;

export interface AddedTrack {
  /** Its id is negative. */
  track: Track;
  items: Details[];
}

export function isAdded(track: number): boolean {
  return track < 0;
}

/** Each item goes into the first lane that is free. A track of the same name is replaced. */
export function addTrack(added: Kept<AddedTrack[]>, name: string, items: NewItem[]): void {
  const id = Math.min(0, ...added.value.map(({ track }) => track.id)) - 1;
  const ends: number[] = [];
  const placed = [...items]
    .sort((a, b) => a.start - b.start || b.dur - a.dur)
    .map((item, index): Details => {
      const free = ends.findIndex((end) => end <= item.start);
      const depth = free >= 0 ? free : Math.min(ends.length, MOST_LANES - 1);
      ends[depth] = item.start + item.dur;
      return { ...item, track: id, id: index, depth, args: [] };
    });
  const track: Track = { id, kind: "slices", name, depth: ends.length };
  added.set([
    ...added.value.filter((other) => other.track.name !== name),
    { track, items: placed },
  ]);
}

export function contentOf({ items }: AddedTrack): Content {
  const data: Spans = {
    id: items.map(({ id }) => id),
    start: items.map(({ start }) => start),
    dur: items.map(({ dur }) => dur),
    depth: items.map(({ depth }) => depth),
    name: items.map(({ id }) => id),
    names: items.map(({ name }) => name),
  };
  return { start: 0, end: Number.POSITIVE_INFINITY, step: 1, data };
}
