/** A Java heap by class, and what keeps a class's objects alive. */
import { useMemo } from "preact/hooks";
import { apiUrl, useResource } from "../shared/api";
import { Empty, SearchBox, Select } from "../shared/controls";
import { useArrowKeys } from "../shared/hooks";
import { Loaded } from "../shared/Loaded";
import { formatCell, type Section, SectionBody } from "../shared/Sections";
import { formatDuration, formatValue, plural } from "../shared/units";
import { VirtualTable } from "../shared/VirtualTable";
import type { ViewProps } from "./recording";

const COLUMNS = [
  ["retained_bytes", "Retained", "bytes"],
  ["self_bytes", "Self", "bytes"],
  ["native_bytes", "Native", "bytes"],
  ["objects", "Objects", "count"],
] as const;

type ClassRow = { class: string } & Record<(typeof COLUMNS)[number][0], number>;

interface Heap {
  dump_id: number;
  dumps: { id: number; ts: number; process: string | null }[];
  objects: number;
  bytes: number;
  classes: ClassRow[];
}

function Paths({ base, name, dump }: { base: string; name: string; dump: number }) {
  const paths = useResource<Section[]>(apiUrl(`${base}/paths`, { class: name, dump_id: dump }));
  return (
    <>
      <h2>What keeps {name} alive</h2>
      <Loaded resource={paths} what="Finding paths">
        {(sections) => <SectionBody items={sections.flatMap(({ items }) => items)} />}
      </Loaded>
    </>
  );
}

function Classes({ heap, recording, base, params, setParams }: ViewProps & { heap: Heap }) {
  const search = params.get("search") ?? "";
  const [order] = COLUMNS.find(([key]) => key === params.get("order")) ?? COLUMNS[0];
  const rows = useMemo(() => {
    const text = search.trim().toLowerCase();
    return heap.classes
      .filter((row) => row.objects > 0 && row.class.toLowerCase().includes(text))
      .sort((a, b) => b[order] - a[order]);
  }, [heap, search, order]);
  const position = Math.max(
    0,
    rows.findIndex((row) => row.class === params.get("class")),
  );
  const selected = rows[position];
  const select = (row: ClassRow) => setParams({ class: row.class }, "replace");
  useArrowKeys(rows, position, select);

  const head = (
    <>
      {COLUMNS.map(([key, label]) => (
        <th
          key={key}
          class="number"
          style={{ width: "100px" }}
          aria-sort={key === order ? "descending" : undefined}
        >
          <button type="button" class="plain" onClick={() => setParams({ order: key })}>
            {key === order ? `${label} ↓` : label}
          </button>
        </th>
      ))}
      <th>Class</th>
    </>
  );
  const row = (each: ClassRow) => (
    <tr key={each.class} class={each === selected ? "selected" : ""} onClick={() => select(each)}>
      {COLUMNS.map(([key, , unit]) => (
        <td key={key} class={each[key] ? "number" : "number muted"}>
          {formatCell(each[key], unit)}
        </td>
      ))}
      <td>{each.class}</td>
    </tr>
  );
  return (
    <div class="classes">
      <div class="toolbar">
        {heap.dumps.length > 1 && (
          <Select
            label="Dump"
            choices={heap.dumps.map(({ id, ts, process }) => [
              String(id),
              `${process ?? "Dump"} at ${formatDuration(ts - recording.origin)}`,
            ])}
            value={String(heap.dump_id)}
            onChange={(dump) => setParams({ dump })}
          />
        )}
        <output>
          <b>{formatValue(heap.bytes, "bytes")}</b> in {plural(heap.objects, "reachable object")}
        </output>
        <span class="spacer" />
        <SearchBox
          label="Search classes"
          value={search}
          onChange={(text) => setParams({ search: text }, "replace")}
        />
      </div>
      {selected ? (
        <>
          <VirtualTable label="Classes" {...{ head, rows, row }} reveal={position} />
          <aside class="sections" aria-label="Paths">
            <Paths base={base} name={selected.class} dump={heap.dump_id} />
          </aside>
        </>
      ) : (
        <Empty title="No class matches" />
      )}
    </div>
  );
}

export function ClassesView(props: ViewProps) {
  const dump = props.params.get("dump") ?? undefined;
  const heap = useResource<Heap>(apiUrl(`${props.base}/classes`, { dump_id: dump }));
  return (
    <Loaded resource={heap} what="Finding what each object retains">
      {(value) => <Classes {...props} heap={value} />}
    </Loaded>
  );
}
