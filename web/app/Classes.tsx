/** A Java heap: its classes, leaks and waste, and any one object. */
import { useMemo } from "preact/hooks";
import { apiUrl, useResource } from "../shared/api";
import { Empty, SearchBox, Segmented, Select } from "../shared/controls";
import { useArrowKeys } from "../shared/hooks";
import { Loaded } from "../shared/Loaded";
import { formatCell } from "../shared/Sections";
import { formatDuration, formatValue, plural } from "../shared/units";
import { VirtualTable } from "../shared/VirtualTable";
import "./classes.css";
import { HeapDocument, HeapObject, type HeapProps } from "./HeapObject";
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

const PARTS = [
  ["", "Classes"],
  ["leaks", "Leaks"],
  ["waste", "Waste"],
] as const;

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
  const select = (row: ClassRow) => setParams({ class: row.class, object: "" }, "replace");
  useArrowKeys(rows, position, select);

  const part = PARTS.find(([key]) => key === params.get("part"))?.[0] ?? "";
  const object = params.get("object");
  const shared: HeapProps = {
    base,
    dump: heap.dump_id,
    onObject: (id) => setParams({ object: String(id) }),
  };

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
        <Segmented
          label="Part"
          choices={PARTS}
          value={part}
          onChange={(chosen) => setParams({ part: chosen, object: "" })}
        />
        {heap.dumps.length > 1 && (
          <Select
            label="Dump"
            choices={heap.dumps.map(({ id, ts, process }) => [
              String(id),
              `${process ?? "Dump"} at ${formatDuration(ts - recording.origin)}`,
            ])}
            value={String(heap.dump_id)}
            onChange={(dump) => setParams({ dump, object: "" })}
          />
        )}
        <output>
          <b>{formatValue(heap.bytes, "bytes")}</b> in {plural(heap.objects, "reachable object")}
        </output>
        <span class="spacer" />
        {!part && (
          <SearchBox
            label="Search classes"
            value={search}
            onChange={(text) => setParams({ search: text }, "replace")}
          />
        )}
      </div>
      {part && (
        <div class="heap-part sections">
          <HeapDocument {...shared} route={part} what={`Looking for ${part}`} hasTitles />
        </div>
      )}
      {!part &&
        (selected ? (
          <VirtualTable label="Classes" {...{ head, rows, row }} reveal={position} />
        ) : (
          <Empty title="No class matches" />
        ))}
      {object ? (
        <aside class="sections" aria-label="Object">
          <HeapObject {...shared} id={object} onClose={() => setParams({ object: "" })} />
        </aside>
      ) : (
        !part &&
        selected && (
          <aside class="sections" aria-label="Paths">
            <h2>What keeps {selected.class} alive</h2>
            <HeapDocument
              {...shared}
              route="paths"
              query={{ class: selected.class }}
              what="Finding paths"
            />
          </aside>
        )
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
