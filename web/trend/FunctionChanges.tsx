import { useMemo, useState } from "preact/hooks";
import { formatChange, formatValue, plural } from "../shared/units";
import type { Stacks } from "./data";
import { functionChanges, type Sides, unitOf } from "./difference";

const FIRST_ROWS = 30;
const MORE_ROWS = 200;
const UNKNOWN = "One of the runs did not keep this figure.";

type Order = "self" | "total";

function changeOf([before, after]: Sides): number | null {
  return before === null || after === null ? null : after - before;
}

interface Props {
  before: Stacks;
  after: Stacks;
  search: string;
  onSearch: (search: string) => void;
}

/** Each figure is exact, or says that it is unknown. A click marks the function in the graph. */
export function FunctionChanges({ before, after, search, onSearch }: Props) {
  const [order, setOrder] = useState<Order>("self");
  const [limit, setLimit] = useState(FIRST_ROWS);
  const all = useMemo(() => functionChanges(before, after), [before, after]);
  const filter = search.startsWith('"') ? "" : search.toLowerCase();
  const rows = useMemo(() => {
    const size = (sides: Sides) => Math.abs(changeOf(sides) ?? 0);
    return all
      .filter(({ name }) =>
        filter.split("|").some((term) => name.toLowerCase().includes(term.trim())),
      )
      .sort((a, b) => size(b[order]) - size(a[order]) || (b[order][1] ?? 0) - (a[order][1] ?? 0));
  }, [all, filter, order]);

  const cells = (sides: Sides) =>
    [sides[1], changeOf(sides)].map((value, isChange) => {
      const tone =
        value === null || (isChange && !value)
          ? "muted"
          : !isChange
            ? ""
            : value > 0
              ? "bad"
              : "good";
      const format = isChange ? formatChange : formatValue;
      return (
        <td key={isChange} class={`number ${tone}`} title={value === null ? UNKNOWN : undefined}>
          {value === null ? "unknown" : format(value, unitOf(after))}
        </td>
      );
    });
  return (
    <section class="hot functions" aria-label="Changes by function">
      <table class="data">
        <thead>
          <tr>
            <th>Function</th>
            {(["self", "total"] as const).map((key) => (
              <th
                key={key}
                class="number"
                colSpan={2}
                aria-sort={order === key ? "descending" : undefined}
              >
                <button type="button" class="plain" onClick={() => setOrder(key)}>
                  {(key === "self" ? "Self" : "Total") + (order === key ? " ↓" : "")}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, limit).map(({ name, self, total }) => {
            const quoted = `"${name}"`;
            return (
              <tr key={name} class={search === quoted ? "selected" : ""}>
                <td title={name}>
                  <button
                    type="button"
                    class="plain name"
                    onClick={() => onSearch(search === quoted ? "" : quoted)}
                  >
                    <span class="clip">{name}</span>
                  </button>
                </td>
                {cells(self)}
                {cells(total)}
              </tr>
            );
          })}
        </tbody>
      </table>
      {rows.length > limit && (
        <button type="button" class="plain link more" onClick={() => setLimit(limit + MORE_ROWS)}>
          Show more of {plural(rows.length, "function")}
        </button>
      )}
    </section>
  );
}
