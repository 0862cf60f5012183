/** Rows with `ts`, and perhaps `dur`, as places on the timeline. */
import { formatInteger } from "../../shared/units";
import type { Recording } from "../recording";
import type { NewItem } from "../timeline/added";
import type { Span } from "../timeline/data";
import type { Page } from "./query";

type Cells = Page["rows"][number];

export function cellOf(page: Page, cells: Cells, column: string): string | undefined {
  return cells[page.columns.findIndex(({ name }) => name === column)] ?? undefined;
}

/** Undefined unless the row's `ts` is a time of the recording. A `dur` of -1 lasts to its end. */
export function rowSpan(recording: Recording, page: Page, cells: Cells): Span | undefined {
  const ts = /^(-?\d+)(?:\.\d+)?$/.exec(cellOf(page, cells, "ts") ?? "")?.[1];
  if (ts === undefined || !recording.views.includes("timeline")) return undefined;
  const start = Number(BigInt(ts) - BigInt(recording.exact_origin));
  const dur = Number(cellOf(page, cells, "dur")) || 0;
  const end = Math.min(dur < 0 ? recording.duration : start + dur, recording.duration);
  return end >= 0 && start <= recording.duration ? { start: Math.max(start, 0), end } : undefined;
}

/** Each item is named by its `name`, or else by the first column of text. */
export function rowItems(recording: Recording, page: Page): NewItem[] {
  const label =
    page.columns.find(({ name }) => name === "name") ??
    page.columns.find(({ numeric }) => !numeric);
  return page.rows.flatMap((cells) => {
    const span = rowSpan(recording, page, cells);
    if (!span) return [];
    return {
      name: (label && cellOf(page, cells, label.name)) ?? "Row",
      start: span.start,
      dur: span.end - span.start,
      cells,
    };
  });
}

/** It holds the whole query, since a track replaces another of its name. */
export function trackName(sql: string, { offset, rows, more }: Page): string {
  const part = `Rows ${formatInteger(offset + 1)} to ${formatInteger(offset + rows.length)} of `;
  return (more || offset > 0 ? part : "") + sql.trim();
}
