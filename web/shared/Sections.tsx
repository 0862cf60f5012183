/** Lays out a document of the server's: sections of facts, tables and notes. */
import { Prose } from "./controls";
import { formatInteger, formatMetric, formatShare, formatValue, isElectric } from "./units";

export type Cell = string | number | boolean | null;

export interface Column {
  key: string;
  /** Empty for a column that is only for programs. */
  label: string;
  unit: string;
}

export interface Table {
  kind: "table";
  key: string;
  title: string | null;
  columns: Column[];
  rows: Cell[][];
}

type FactItem = Column & { kind: "fact"; value: Cell };
export type Item = FactItem | Table | { kind: "note"; text: string };

export interface Section {
  key: string;
  title: string;
  items: Item[];
}

export function formatCell(cell: Cell | undefined, unit: string): string {
  if (typeof cell === "boolean") return cell ? "yes" : "no";
  if (typeof cell !== "number") return cell ?? "";
  if (unit === "ns" || unit === "bytes") return formatValue(cell, unit);
  if (isElectric(unit)) return formatMetric(cell, unit);
  if (unit === "share") return formatShare(cell, 1);
  if (unit === "timestamp") return `${(cell / 1e9).toFixed(6)} s`;
  if (Number.isInteger(cell)) return unit === "count" ? formatInteger(cell) : String(cell);
  return formatValue(cell, "count");
}

/** The verdicts of a comparison stand out. */
const TONES = new Map<Cell | undefined, string>([
  ["worse", "bad"],
  ["better", "good"],
  ["incomplete", "warn"],
]);

/** Makes the numbers of Java objects open them. */
interface Opener {
  onObject?: ((id: number) => void) | undefined;
}

function DocumentTable({ table, onObject }: { table: Table } & Opener) {
  const shown = [...table.columns.entries()].filter(([, { label }]) => label !== "");
  if (!isShown(table)) return null;
  const classes = table.columns.map((_, i) =>
    table.rows.some((cells) => typeof cells[i] === "string") ? "text" : "number",
  );
  return (
    <table class="data">
      {table.title && <caption>{table.title}</caption>}
      <thead>
        <tr>
          {shown.map(([i, { key, label }]) => (
            <th key={key} class={classes[i]}>
              {label}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {table.rows.map((cells, index) => (
          <tr key={index}>
            {shown.map(([i, { key, unit }]) => (
              <td
                key={key}
                class={`${classes[i]} ${(key === "verdict" && TONES.get(cells[i])) || ""}`}
                title={classes[i] === "text" ? `${cells[i] ?? ""}` : ""}
              >
                {onObject && key === "object_id" && cells[i] !== null ? (
                  <button
                    type="button"
                    class="plain object"
                    onClick={() => onObject(Number(cells[i]))}
                  >
                    {cells[i]}
                  </button>
                ) : (
                  formatCell(cells[i], unit)
                )}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Some items are only for programs. */
function isShown(item: Item): boolean {
  if (item.kind === "table") return item.columns.some(({ label }) => label !== "");
  return item.kind === "note" || (item.label !== "" && item.value !== null);
}

export function SectionBody({ items, onObject }: { items: Item[] } & Opener) {
  const facts = items.filter((item): item is FactItem => item.kind === "fact" && isShown(item));
  return (
    <>
      {facts.length > 0 && (
        <dl class="figures">
          {facts.map(({ key, label, value, unit }) => (
            <div key={key}>
              <dt>{label}</dt>
              <dd>{formatCell(value, unit)}</dd>
            </div>
          ))}
        </dl>
      )}
      {items.map((item, index) => {
        if (item.kind === "table")
          return <DocumentTable key={index} table={item} onObject={onObject} />;
        return item.kind === "note" ? (
          <p key={index} class="muted">
            <Prose text={item.text} />
          </p>
        ) : null;
      })}
    </>
  );
}

function toneOf(items: Item[]): string | undefined {
  const fact = items.find((item) => item.kind === "fact" && item.key === "verdict");
  return fact?.kind === "fact" ? TONES.get(fact.value) : undefined;
}

export function Sections({ sections }: { sections: Section[] }) {
  const shown = sections.filter(({ key, items }) => key === "verdict" || items.some(isShown));
  return (
    <div class="sections">
      {shown.map(({ key, title, items }) => (
        <section key={key} aria-label={title} class={key === "verdict" ? "verdict" : undefined}>
          <h2 class={toneOf(items)}>{title}</h2>
          <div>
            <SectionBody items={items} />
          </div>
        </section>
      ))}
    </div>
  );
}
