/** The log lines of the time that is on show. */
import { useEffect, useRef, useState } from "preact/hooks";
import { apiUrl, useResource } from "../../shared/api";
import { Empty, Select } from "../../shared/controls";
import { ErrorNotice } from "../../shared/Loaded";
import { formatInteger, plural } from "../../shared/units";
import { VirtualTable } from "../../shared/VirtualTable";
import type { ViewProps } from "../recording";
import { formatTime, type Place, type Span } from "./data";
import { Panel } from "./Panel";

const PAGE_LINES = 1000;
/** Lines are fetched once the window has rested this long. */
const REST_MS = 120;

/** By Android's priorities. */
const LEVELS = [
  ["", "All levels"],
  ["3", "Debug and up"],
  ["4", "Info and up"],
  ["5", "Warning and up"],
  ["6", "Error and up"],
] as const;

const FILTERS = [
  ["process", "Process"],
  ["thread", "Thread"],
  ["text", "Tag or message"],
] as const;

const TONES: Record<string, string> = { Warning: "warn", Error: "bad", Fatal: "bad" };

const HEAD = [
  ["Time", 104],
  ["Level", 84],
  ["Process", 170],
  ["Thread", 150],
  ["Tag", 130],
] as const;

type Line = { id: number; start: number } & Record<
  "level" | "process" | "thread" | "tag" | "message",
  string
>;

interface Lines {
  count: number;
  lines: Line[];
}

interface Props extends ViewProps {
  track: number;
  window: Span;
  onSelect: (place: Pick<Place, "track" | "id">) => void;
}

/** A page of lines. The last answer stays until the next has come. */
function useLines({ base, params, window }: Props) {
  const filters = ["priority", ...FILTERS.map(([name]) => name)].map((name) => [
    name,
    params.get(`log-${name}`) ?? "",
  ]);
  const span = { start: Math.floor(window.start), end: Math.ceil(window.end) };
  const wanted = apiUrl(`${base}/logs`, { ...span, ...Object.fromEntries(filters) });
  const [{ url, offset }, setAsked] = useState({ url: wanted, offset: 0 });
  useEffect(() => {
    const timer = setTimeout(() => wanted === url || setAsked({ url: wanted, offset: 0 }), REST_MS);
    return () => clearTimeout(timer);
  }, [wanted, url]);
  const { value, error } = useResource<Lines>(`${url}&offset=${offset}`);
  const last = useRef(value);
  last.current = value ?? last.current;
  return {
    found: last.current,
    error,
    offset,
    turnTo: (next: number) => setAsked({ url, offset: next }),
  };
}

export function LogPanel(props: Props) {
  const { track, params, setParams, onSelect } = props;
  const { found, error, offset, turnTo } = useLines(props);
  const { count = 0, lines = [] } = found ?? {};
  const turner = (label: string, next: number) => (
    <button type="button" disabled={next < 0 || next >= count} onClick={() => turnTo(next)}>
      {label}
    </button>
  );
  const toolbar = (
    <>
      <Select
        label="Level"
        choices={LEVELS}
        value={params.get("log-priority") ?? ""}
        onChange={(priority) => setParams({ "log-priority": priority }, "replace")}
      />
      {FILTERS.map(([name, label]) => (
        <input
          key={name}
          type="search"
          aria-label={label}
          placeholder={label}
          value={params.get(`log-${name}`) ?? ""}
          onInput={(event) => setParams({ [`log-${name}`]: event.currentTarget.value }, "replace")}
        />
      ))}
      <span class="spacer" />
      <output class="muted">
        {count > PAGE_LINES &&
          `${formatInteger(offset + 1)} to ${formatInteger(offset + lines.length)} of `}
        {found && plural(count, "line")}
      </output>
      {count > PAGE_LINES && turner("Previous", offset - PAGE_LINES)}
      {count > PAGE_LINES && turner("Next", offset + PAGE_LINES)}
      <button type="button" class="plain link" onClick={() => setParams({ logs: "" })}>
        Close
      </button>
    </>
  );
  const head = HEAD.map(([label, width]) => (
    <th key={label} style={{ width: `${width}px` }}>
      {label}
    </th>
  ));
  const row = ({ id, start, level, process, thread, tag, message }: Line) => (
    <tr
      key={id}
      class={params.get("item") === `${track}/${id}` ? "selected" : ""}
      onClick={() => onSelect({ track, id })}
    >
      <td class="muted">{formatTime(start)}</td>
      <td class={TONES[level]}>{level}</td>
      {[process, thread, tag, message].map((text, column) => (
        <td key={column} title={text}>
          {text}
        </td>
      ))}
    </tr>
  );
  return (
    <Panel label="Log" toolbar={toolbar}>
      <ErrorNotice error={error} />
      {found && count === 0 ? (
        <Empty title="No line fits">Zoom out, or loosen the filters.</Empty>
      ) : (
        <VirtualTable
          key={offset}
          label="Log lines"
          head={[...head, <th key="">Message</th>]}
          rows={lines}
          row={row}
        />
      )}
    </Panel>
  );
}
