/** The library as a list. */
import { useEffect, useRef, useState } from "preact/hooks";
import { type Action, apiUrl, request, useAction, useResource } from "../shared/api";
import { Empty, SearchBox } from "../shared/controls";
import { DownloadLink } from "../shared/download";
import { ErrorNotice, Loaded } from "../shared/Loaded";
import { formatValue } from "../shared/units";
import { importFiles } from "./importing";
import { useIsRecording } from "./record/recorder";
import { address, entryAddress, type Listed, type PageProps, recordingPath } from "./recording";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

interface RowProps {
  entry: Listed;
  change: (url: string, method: string) => void;
  run: Action["run"];
}

/** As a ref it runs once, where a new function would run at every render. */
function selectText(input: HTMLInputElement | null): void {
  input?.select();
}

function Row({ entry, change, run }: RowProps) {
  const [mode, setMode] = useState<"" | "rename" | "delete">("");
  const path = recordingPath(entry.id);
  const state = entry.is_being_made ? "recording" : entry.state;
  const kind = state === "complete" ? entry.kind_title : `${entry.kind_title} (${state})`;
  const button = (label: string, onClick: () => void, tone = "link") => (
    <button type="button" class={`plain ${tone}`} onClick={onClick}>
      {label}
    </button>
  );
  const onKeyDown = ({ key, currentTarget }: KeyboardEvent) => {
    const input = currentTarget as HTMLInputElement;
    if (key === "Escape") input.value = entry.title;
    if (key === "Enter" || key === "Escape") input.blur();
  };
  const rename = (name: string) => {
    if (name !== entry.title) change(apiUrl(path, { name }), "PATCH");
    setMode("");
  };
  return (
    <tr>
      <td class="name">
        {mode === "rename" ? (
          <input
            ref={selectText}
            aria-label="New name"
            defaultValue={entry.title}
            onKeyDown={onKeyDown}
            onBlur={(event) => rename(event.currentTarget.value)}
          />
        ) : (
          <a href={entryAddress(entry)}>{entry.title}</a>
        )}
      </td>
      <td class="clip" title={kind}>
        {kind}
      </td>
      <td class="clip muted optional">{entry.in_library ? entry.device : "Not in the library"}</td>
      <td class="muted">{WHEN.format(new Date(entry.created))}</td>
      <td class="number optional">{entry.duration_ns && formatValue(entry.duration_ns, "ns")}</td>
      <td class="number">{formatValue(entry.bytes, "bytes")}</td>
      <td class={mode === "delete" ? "actions asking" : "actions"}>
        {mode === "delete" ? (
          <>
            {button("Delete for good", () => change(apiUrl(path), "DELETE"), "bad")}
            {button("Keep", () => setMode(""))}
          </>
        ) : (
          <>
            {entry.in_library && button("Rename", () => setMode("rename"))}
            <DownloadLink href={apiUrl(`${path}/file`)} run={run}>
              Download
            </DownloadLink>
            {entry.in_library && !entry.is_being_made && button("Delete", () => setMode("delete"))}
          </>
        )}
      </td>
    </tr>
  );
}

function List({ entries, ...actions }: { entries: Listed[] } & Omit<RowProps, "entry">) {
  return (
    <table class="data library">
      <thead>
        <tr>
          <th>Name</th>
          <th style={{ width: "140px" }}>Kind</th>
          <th style={{ width: "190px" }} class="optional">
            Device
          </th>
          <th style={{ width: "180px" }}>Added</th>
          <th style={{ width: "80px" }} class="number optional">
            Length
          </th>
          <th style={{ width: "90px" }} class="number">
            Size
          </th>
          <th style={{ width: "220px" }} />
        </tr>
      </thead>
      <tbody>
        {entries.map((entry) => (
          <Row key={entry.id} entry={entry} {...actions} />
        ))}
      </tbody>
    </table>
  );
}

export function LibraryPage({ params, setParams, importing }: PageProps & { importing: Action }) {
  const library = useResource<Listed[]>(apiUrl("recordings"));
  const isRecording = useIsRecording();
  const wasRecording = useRef(isRecording);
  useEffect(() => {
    if (isRecording !== wasRecording.current) library.reload();
    wasRecording.current = isRecording;
  }, [isRecording]);
  const picker = useRef<HTMLInputElement>(null);
  const editing = useAction();
  const change = (url: string, method: string) =>
    editing.run(() => request(url, { method }).finally(library.reload));
  const search = params.get("search") ?? "";
  const words = search.toLowerCase().split(/\s+/);
  const fits = ({ id, title, kind_title, target, device }: Listed) =>
    words.every((word) =>
      [id, title, kind_title, target, device].join(" ").toLowerCase().includes(word),
    );
  const openFirst = () => {
    const first = library.value?.find(fits);
    if (first) location.hash = entryAddress(first);
  };

  return (
    <div class="page">
      <div class="toolbar">
        <h1>Recordings</h1>
        <span class="spacer" />
        <SearchBox
          label="Search recordings"
          value={search}
          onChange={(text) => setParams({ search: text }, "replace")}
          onSubmit={openFirst}
        />
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ currentTarget }) =>
            importing.run(() => importFiles([...(currentTarget.files ?? [])]))
          }
        />
        <button type="button" onClick={() => picker.current?.click()}>
          Import…
        </button>
        <a class="button primary" href={address({ page: "record" })}>
          Record
        </a>
      </div>
      <ErrorNotice error={editing.error} />
      <Loaded resource={library} what="Reading the library">
        {(entries) => {
          if (entries.some(fits))
            return <List entries={entries.filter(fits)} change={change} run={editing.run} />;
          return entries.length > 0 ? (
            <Empty title="No recording matches">
              Names, kinds, targets, devices and ids are searched.
            </Empty>
          ) : (
            <Empty title="No recordings yet">
              Record one, or drop a trace, a profile or a heap dump anywhere on this page.
            </Empty>
          );
        }}
      </Loaded>
    </div>
  );
}
