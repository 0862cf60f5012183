/** The vertical layout: one row for each group's heading and each track on show. */
import { isAdded } from "./added";
import type { Group, Track } from "./data";

export const LANE_HEIGHT = 17;
export const TRACK_PADDING = 2;
export const LABEL_WIDTH = 240;
const HEADING_HEIGHT = 26;
const COUNTER_HEIGHT = 34;

export interface Row {
  top: number;
  height: number;
  group: Group;
  /** Absent in a group's heading. */
  track?: Track;
}

function trackHeight({ kind, depth }: Track): number {
  return kind === "counter" ? COUNTER_HEIGHT : Math.max(depth, 1) * LANE_HEIGHT + 2 * TRACK_PADDING;
}

function stack(entries: { group: Group; track?: Track }[]): Row[] {
  let top = 0;
  return entries.map((entry) => {
    const row = { ...entry, top, height: entry.track ? trackHeight(entry.track) : HEADING_HEIGHT };
    top += row.height;
    return row;
  });
}

export function groupRows(groups: Group[], isOpen: (group: Group) => boolean): Row[] {
  return stack(
    groups.flatMap((group) => [
      { group },
      ...(isOpen(group) ? group.tracks.map((track) => ({ group, track })) : []),
    ]),
  );
}

export function pinnedRows(groups: Group[], pins: number[]): Row[] {
  const all = groups.flatMap((group) => group.tracks.map((track) => ({ group, track })));
  return stack(pins.flatMap((id) => all.filter(({ track }) => track.id === id)));
}

export function heightOf(rows: Row[]): number {
  const last = rows.at(-1);
  return last ? last.top + last.height : 0;
}

export function rowsBetween(rows: Row[], top: number, bottom: number): Row[] {
  return rows.filter((row) => row.top + row.height > top && row.top <= bottom);
}

/** Those that the server knows. */
export function trackIds(rows: Row[]): number[] {
  return rows.flatMap(({ track }) => (track && !isAdded(track.id) ? [track.id] : []));
}
