import { useMemo, useState } from "preact/hooks";
import { Swatch } from "../shared/controls";
import { useInk } from "../shared/hooks";
import { formatChange, formatShare, formatValue, plural, type Unit } from "../shared/units";
import { originColor } from "./colors";
import { functionName, libraryPath, type ProfileData, type Stacks, type Weights } from "./data";
import { type FunctionWeight, fileName, findFunctions, weighFunctions } from "./functions";
import { type Address, TargetButtons } from "./Narrowing";
import { functionTarget, libraryTarget } from "./narrow";

const FIRST_ROWS = 30;
const MORE_ROWS = 200;

type Order = "self" | "total";

interface Props extends Address {
  data: ProfileData;
  stacks: Stacks;
  own: Weights;
  whole: number;
  unit: Unit;
  differential: boolean;
  search: string;
  /** Whether the weights are only those of a zoomed box or a focus. */
  isPart: boolean;
}

function change(row: FunctionWeight, order: Order): number {
  return row[order] - row[`${order}Baseline`];
}

function Share({ part, whole }: { part: number; whole: number }) {
  return (
    <td class="number share" style={{ "--share": `${(100 * part) / whole}%` }}>
      {formatShare(part, whole)}
    </td>
  );
}

function Change({ value, unit }: { value: number; unit: Unit }) {
  const tone = value === 0 ? "muted" : value > 0 ? "bad" : "good";
  return <td class={`number ${tone}`}>{formatChange(value, unit)}</td>;
}

/** Functions by weight. A search narrows the table, and a click marks a function in the graph. */
export function HotFunctions(props: Props) {
  const { data, stacks, own, whole, unit, differential, search, isPart, params, setParams } = props;
  const [order, setOrder] = useState<Order>("self");
  const [limit, setLimit] = useState(FIRST_ROWS);
  const { dark } = useInk();
  const all = useMemo(() => weighFunctions(data, stacks, own), [data, stacks, own]);
  const filter = search.startsWith('"') ? "" : search;
  const rows = useMemo(() => {
    const found = findFunctions(data, filter);
    return all
      .filter(({ fn }) => found?.[fn] ?? true)
      .sort((a, b) => Math.abs(change(b, order)) - Math.abs(change(a, order)) || b.total - a.total);
  }, [data, all, filter, order]);

  const heading = (key: Order, text: string) => (
    <th class="number" colSpan={2} aria-sort={order === key ? "descending" : undefined}>
      <button type="button" class="plain" onClick={() => setOrder(key)}>
        {order === key ? `${text} ↓` : text}
      </button>
    </th>
  );
  const figures = (row: FunctionWeight, key: Order) => (
    <>
      <td class="number">{formatValue(row[key], unit)}</td>
      {differential ? (
        <Change value={change(row, key)} unit={unit} />
      ) : (
        <Share part={row[key]} whole={whole} />
      )}
    </>
  );

  return (
    <section class="hot" aria-label="Hot functions">
      <table class="data">
        <colgroup>
          <col class="figure" span={4} />
          <col />
          <col class="library" />
        </colgroup>
        <thead>
          <tr>
            {heading("self", "Self")}
            {heading("total", "Total")}
            <th>{isPart ? "Function, in the samples on show" : "Function"}</th>
            <th>Library</th>
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, limit).map((row) => {
            const name = functionName(data, row.fn);
            const library = libraryPath(data, row.fn);
            const marked = search === `"${name}"`;
            return (
              <tr key={row.fn} class={marked ? "selected" : ""}>
                {figures(row, "self")}
                {figures(row, "total")}
                <td title={name}>
                  <div>
                    <button
                      type="button"
                      class="plain name"
                      onClick={() => setParams({ search: marked ? "" : `"${name}"` }, "replace")}
                    >
                      <Swatch color={originColor(data.functions.origin[row.fn] ?? 0, dark)} />
                      <span class="clip">{name}</span>
                    </button>
                    <TargetButtons
                      target={functionTarget(data, row.fn)}
                      {...{ params, setParams }}
                    />
                  </div>
                </td>
                <td title={library}>
                  <div>
                    <span class="clip muted">{fileName(library)}</span>
                    {library && (
                      <TargetButtons
                        target={libraryTarget(data, row.fn)}
                        {...{ params, setParams }}
                      />
                    )}
                  </div>
                </td>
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
