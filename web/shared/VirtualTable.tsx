import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSize } from "./hooks";

/** As `table.data td` in theme.css. */
const ROW_HEIGHT = 26;
const SPARE_ROWS = 20;

interface Props<T> {
  label: string;
  /** The <th> cells; give them widths, or columns shift as rows come into sight. */
  head: ComponentChildren;
  rows: readonly T[];
  /** One <tr>. */
  row: (row: T, index: number) => ComponentChildren;
  /** A row to bring into sight. */
  reveal?: number;
}

/** A scrolling table that holds only the rows in sight. */
export function VirtualTable<T>({ label, head, rows, row, reveal }: Props<T>) {
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || reveal === undefined || reveal < 0) return;
    const y = reveal * ROW_HEIGHT;
    const lowest = y + 2 * ROW_HEIGHT - element.clientHeight;
    element.scrollTop = Math.min(y, Math.max(element.scrollTop, lowest));
  }, [reveal]);

  const first = Math.max(0, Math.min(Math.floor(top / ROW_HEIGHT), rows.length) - SPARE_ROWS);
  const end = Math.min(rows.length, Math.ceil((top + height) / ROW_HEIGHT) + SPARE_ROWS);
  return (
    <div ref={scroller} class="virtual" onScroll={(e) => setTop(e.currentTarget.scrollTop)}>
      <table class="data" aria-label={label} aria-rowcount={rows.length + 1}>
        <thead>
          <tr>{head}</tr>
        </thead>
        <tbody>
          <tr class="filler" style={{ height: `${first * ROW_HEIGHT}px` }} />
          {rows.slice(first, end).map((item, i) => row(item, first + i))}
          <tr class="filler" style={{ height: `${(rows.length - end) * ROW_HEIGHT}px` }} />
        </tbody>
      </table>
    </div>
  );
}
