import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { apiUrl, useAction, useResource } from "../../shared/api";
import { Empty, Select } from "../../shared/controls";
import { DownloadLink } from "../../shared/download";
import { useKept } from "../../shared/kept";
import { ErrorNotice, Loading } from "../../shared/Loaded";
import { address, type ViewProps } from "../recording";
import { addTrack } from "../timeline/added";
import type { Workspace } from "../workspace";
import type { SchemaEntry } from "./completion";
import { Editor } from "./Editor";
import { EXAMPLES } from "./examples";
import { mayWrite, type Page } from "./query";
import { Pager, Results } from "./Results";
import { rowItems, rowSpan, trackName } from "./spans";

const HISTORY_KEY = "sonde.sql.history";
const HISTORY_LENGTH = 50;

function readHistory(): string[] {
  return JSON.parse(localStorage.getItem(HISTORY_KEY) ?? "[]");
}

function remember(sql: string): void {
  if (sql.trim() === "") return;
  const history = [sql, ...readHistory().filter((earlier) => earlier !== sql)];
  localStorage.setItem(HISTORY_KEY, JSON.stringify(history.slice(0, HISTORY_LENGTH)));
}

/** What was in the editor goes to the history, since it may never have been run. */
function edit({ draft }: Workspace, sql: string): void {
  if (!readHistory().includes(draft.value)) remember(draft.value);
  draft.set(sql);
}

/**
 * The address names the query whose result is on show, and the script that it was selected from.
 * A link or Back may name another. Returns the part of the script to select then.
 */
function useAddressedQuery(workspace: Workspace, params: URLSearchParams) {
  const asked = params.get("sql") ?? "";
  const script = params.get("script");
  const [part, setPart] = useState<{ text: string }>();
  useLayoutEffect(() => {
    const { query, lastAsked, draft } = workspace;
    if (asked === query.outcome.value.sql) return;
    // Without its semicolon, a query may since have grown into another.
    const isInEditor = (script !== null || /;\s*$/.test(asked)) && draft.value.includes(asked);
    // After a reload the result is gone, but the editor may hold newer work.
    if (asked !== "" && asked !== lastAsked.value && !isInEditor) edit(workspace, script ?? asked);
    if ((script !== null || isInEditor) && draft.value !== asked) setPart({ text: asked });
    lastAsked.set(asked);
    if (asked === "" || mayWrite(asked)) query.clear(asked);
    else query.run(asked);
  }, [workspace, asked]);
  return part;
}

function TrackButton({ recording, workspace, sql, page }: ViewProps & { sql: string; page: Page }) {
  if (!page.rows.some((cells) => rowSpan(recording, page, cells))) return null;
  const show = () => {
    const columns = page.columns.map(({ name }) => name);
    addTrack(workspace.addedTracks, trackName(sql, page), rowItems(recording, page), columns);
    location.hash =
      workspace.addresses.value.timeline ?? address({ recording: recording.id, view: "timeline" });
  };
  return (
    <button type="button" onClick={show}>
      Show as a track
    </button>
  );
}

export function SqlView(props: ViewProps) {
  const { recording, base, workspace, params, setParams } = props;
  const { query } = workspace;
  const schema = useResource<SchemaEntry[]>(apiUrl(`${base}/schema`));
  const [text, setText] = useKept(workspace.draft);
  const [{ sql: answered, running, page, error }] = useKept(query.outcome);
  const selection = useRef("");
  const saving = useAction();
  const toSelect = useAddressedQuery(workspace, params);

  const start = (sql: string, script = "") => {
    if (sql.trim() === "") return;
    remember(sql);
    query.run(sql);
    workspace.lastAsked.set(sql);
    setParams({ sql, script });
  };
  const onRun = () => {
    const whole = workspace.draft.value;
    start(selection.current || whole, selection.current && whole);
  };
  const menu = (label: string, entries: (readonly [string, string])[]) => (
    <Select
      label={label}
      value=""
      choices={[["", label], ...entries]}
      onChange={(sql) => {
        edit(workspace, sql);
        start(sql);
      }}
    />
  );
  const examples = EXAMPLES.filter(({ needs }) => recording.views.includes(needs));

  return (
    <div class="sql">
      <Editor {...{ text, selection, toSelect, onRun }} schema={schema.value} onChange={setText} />
      <div class="toolbar">
        <button type="button" class="primary" onClick={onRun}>
          Run <kbd>{navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl"}+Enter</kbd>
        </button>
        <button type="button" disabled={!running} onClick={() => query.cancel()}>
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
        {page && <Pager page={page} turnTo={(offset) => query.turnTo(offset)} />}
        {page && <TrackButton {...props} sql={answered} page={page} />}
        {page && page.columns.length > 0 && (
          <DownloadLink class="button" href={query.csvUrl} run={saving.run}>
            {saving.busy ? "Fetching…" : "Download CSV"}
          </DownloadLink>
        )}
      </div>
      <ErrorNotice error={error} />
      <ErrorNotice error={saving.error} />
      {running && <Loading what="Running" />}
      {page && <Results {...{ page, recording }} />}
      {!running &&
        !page &&
        !error &&
        (answered ? (
          <Empty title="Not run">This SQL may change tables, so it waits for you to run it.</Empty>
        ) : (
          <Empty title="Ask this recording anything">
            The tables have Perfetto's names. Start from an example, or press Ctrl+Space for tables
            and columns, and Tab to accept one.
          </Empty>
        ))}
    </div>
  );
}
