/** A page of a query's result. */
import { Empty } from "../../shared/controls";
import { formatDuration, formatInteger, plural } from "../../shared/units";
import { VirtualTable } from "../../shared/VirtualTable";
import type { Recording } from "../recording";
import { spanLink } from "../timeline/links";
import { PAGE_ROWS, type Page } from "./query";
import { cellOf, rowSpan } from "./spans";

const CHARACTER_WIDTH = 7.6;

function columnWidth(page: Page, column: number): string {
  const lengths = page.rows.map((row) => row[column]?.length ?? 4);
  const longest = Math.max(page.columns[column]?.name.length ?? 0, ...lengths);
  return `${Math.min(longest, 90) * CHARACTER_WIDTH + 28}px`;
}

export function Results({ page, recording }: { page: Page; recording: Recording }) {
  if (page.rows.length === 0) {
    return <Empty title={page.columns.length > 0 ? "No rows" : "Done"} />;
  }
  const align = (column: number) => (page.columns[column]?.numeric ? "number" : "");
  const head = page.columns.map(({ name }, column) => (
    <th key={name} class={align(column)} style={{ width: columnWidth(page, column) }}>
      {name}
    </th>
  ));
  const content = (cells: Page["rows"][number], column: number) => {
    const span = page.columns[column]?.name === "ts" && rowSpan(recording, page, cells);
    if (!span) return cells[column] ?? "NULL";
    const cell = (name: string) => cellOf(page, cells, name);
    const href = spanLink(recording, span, {
      thread: cell("utid"),
      track_id: cell("track_id"),
      slice: cell("slice_id") ?? cell("id"),
    });
    return (
      <a href={href} title="Show on the timeline">
        {cells[column]}
      </a>
    );
  };
  return (
    <VirtualTable
      label="Results"
      head={[...head, <th key="" />]}
      rows={page.rows}
      row={(cells, index) => (
        <tr key={index}>
          {cells.map((cell, column) => (
            <td
              key={column}
              class={`${align(column)} ${cell === null ? "muted" : ""}`}
              title={cell ?? ""}
            >
              {content(cells, column)}
            </td>
          ))}
          <td />
        </tr>
      )}
    />
  );
}

export function Pager({ page, turnTo }: { page: Page; turnTo: (offset: number) => void }) {
  const { offset, rows, more } = page;
  if (offset === 0 && !more) {
    return (
      <output class="muted">{`${plural(rows.length, "row")} in ${formatDuration(page.elapsed_ns)}`}</output>
    );
  }
  return (
    <>
      <output class="muted">
        Rows {formatInteger(offset + 1)} to {formatInteger(offset + rows.length)}
      </output>
      <button type="button" disabled={offset === 0} onClick={() => turnTo(offset - PAGE_ROWS)}>
        Previous
      </button>
      <button type="button" disabled={!more} onClick={() => turnTo(offset + PAGE_ROWS)}>
        Next
      </button>
    </>
  );
}
