import { useEffect, useRef, useState } from "preact/hooks";
import { apiUrl, messageOf, type Query, request, useResource } from "../../shared/api";
import { Empty, Select } from "../../shared/controls";
import { ErrorNotice, Loading } from "../../shared/Loaded";
import { formatDuration, formatInteger, plural } from "../../shared/units";
import { VirtualTable } from "../../shared/VirtualTable";
import type { ViewProps } from "../recording";
import { Editor } from "./Editor";
import { EXAMPLES } from "./examples";

const PAGE_ROWS = 5000;
const SESSION_KEY = "sonde.sql.session";
const HISTORY_KEY = "sonde.sql.history";
const HISTORY_LENGTH = 50;
const CHARACTER_WIDTH = 7.6;

/** Cells are text, since JavaScript's numbers cannot hold every 64-bit integer. */
interface Page {
  columns: { name: string; numeric: boolean }[];
  rows: (string | null)[][];
  offset: number;
  /** Whether rows follow these. */
  more: boolean;
  elapsed_ns: number;
}

interface Outcome {
  running?: boolean;
  page?: Page;
  error?: string;
}

/** Names this tab's session on the server, in which a table made by one query stays for the next. */
function sessionName(): string {
  const name = sessionStorage.getItem(SESSION_KEY) ?? crypto.randomUUID();
  sessionStorage.setItem(SESSION_KEY, name);
  return name;
}

/** The server cancels a query whose request is dropped. */
function useQuery(base: string) {
  const [outcome, setOutcome] = useState<Outcome>({});
  const control = useRef<AbortController>(undefined);
  useEffect(() => () => control.current?.abort(), []);
  const fetchPage = async (query: Query, init: RequestInit) => {
    control.current?.abort();
    control.current = new AbortController();
    const { signal } = control.current;
    setOutcome({ running: true });
    const url = apiUrl(`${base}/query`, { session: sessionName(), ...query });
    const result = await request<Page>(url, { ...init, signal }).then(
      (page) => ({ page }),
      (error) => ({ error: messageOf(error) }),
    );
    if (!signal.aborted) setOutcome(result);
  };
  return {
    ...outcome,
    run: (sql: string) => fetchPage({}, { method: "POST", body: sql }),
    turnTo: (offset: number) => fetchPage({ offset }, {}),
    cancel: () => {
      control.current?.abort();
      setOutcome({ error: "The query was cancelled." });
    },
  };
}

function readHistory(): string[] {
  return JSON.parse(localStorage.getItem(HISTORY_KEY) ?? "[]");
}

function remember(sql: string): void {
  const history = [sql, ...readHistory().filter((earlier) => earlier !== sql)];
  localStorage.setItem(HISTORY_KEY, JSON.stringify(history.slice(0, HISTORY_LENGTH)));
}

function columnWidth(page: Page, column: number): string {
  const lengths = page.rows.map((row) => row[column]?.length ?? 4);
  const longest = Math.max(page.columns[column]?.name.length ?? 0, ...lengths);
  return `${Math.min(longest, 90) * CHARACTER_WIDTH + 28}px`;
}

function Results({ page }: { page: Page }) {
  if (page.rows.length === 0) {
    return <Empty title={page.columns.length > 0 ? "No rows" : "Done"} />;
  }
  const align = (column: number) => (page.columns[column]?.numeric ? "number" : "");
  const head = page.columns.map(({ name }, column) => (
    <th key={name} class={align(column)} style={{ width: columnWidth(page, column) }}>
      {name}
    </th>
  ));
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
              {cell ?? "NULL"}
            </td>
          ))}
          <td />
        </tr>
      )}
    />
  );
}

function Pager({ page, turnTo }: { page: Page; turnTo: (offset: number) => void }) {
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

export function SqlView({ recording, base, params, setParams }: ViewProps) {
  const names = useResource<string[]>(apiUrl(`${base}/names`));
  const { running, page, error, run, turnTo, cancel } = useQuery(base);
  const asked = params.get("sql") ?? "";
  const [text, setText] = useState(asked);
  useEffect(() => setText(asked), [asked]);

  const start = (sql: string, shown = text) => {
    if (sql.trim() === "") return;
    setText(shown);
    setParams({ sql: shown });
    remember(sql);
    run(sql);
  };
  const menu = (label: string, entries: (readonly [string, string])[]) => (
    <Select
      label={label}
      value=""
      choices={[["", label], ...entries]}
      onChange={(sql) => start(sql, sql)}
    />
  );
  const examples = EXAMPLES.filter(({ needs }) => recording.views.includes(needs));

  return (
    <div class="sql">
      <Editor text={text} names={names.value} onChange={setText} onRun={(sql) => start(sql)} />
      <div class="toolbar">
        <button type="button" class="primary" onClick={() => start(text)}>
          Run <kbd>{navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl"}+Enter</kbd>
        </button>
        <button type="button" disabled={!running} onClick={cancel}>
          Cancel
        </button>
        {menu(
          "Examples",
          examples.map(({ sql, title }) => [sql, title]),
        )}
        {menu(
          "History",
          readHistory().map((sql) => [sql, sql.replace(/\s+/g, " ").slice(0, 100)]),
        )}
        <span class="spacer" />
        {page && <Pager page={page} turnTo={turnTo} />}
        {page && page.columns.length > 0 && (
          <a class="button" href={apiUrl(`${base}/query/csv`, { session: sessionName() })} download>
            Download CSV
          </a>
        )}
      </div>
      <ErrorNotice error={error} />
      {running && <Loading what="Running" />}
      {page && <Results page={page} />}
      {!running && !page && !error && (
        <Empty title="Ask this recording anything">
          The tables have Perfetto's names. Start from an example, or press Ctrl+Space for tables
          and columns.
        </Empty>
      )}
    </div>
  );
}
