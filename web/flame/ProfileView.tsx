import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { Empty, Legend, SearchBox, Segmented, Select } from "../shared/controls";
import { type SetParams, useHotkeys, useInk } from "../shared/hooks";
import { formatShare, formatValue, plural } from "../shared/units";
import { changeColor, originColor, originLabel } from "./colors";
import { type Measure, type ProfileData, weighStacks, weighThreads } from "./data";
import { findFunctions, foundWeight } from "./functions";
import { HotFunctions } from "./HotFunctions";
import { Icicle } from "./Icicle";
import { formatWeight, NodeDetails } from "./NodeDetails";
import { Breadcrumbs, MeasurePicker, ScopePicker } from "./pickers";
import { ThreadChart } from "./ThreadChart";
import { bottomUpTree, type CallNode, followPath, pathOf, topDownTree } from "./tree";
import "./flame.css";

const DIRECTIONS = [
  ["", "Top-down"],
  ["up", "Bottom-up"],
] as const;

interface Props {
  data: ProfileData;
  /** Reads and sets: measure, dump, scope, direction, search, zoom. */
  params: URLSearchParams;
  setParams: SetParams;
  /** More controls for the toolbar. */
  children?: ComponentChildren;
  /** Stands in for the hot functions, where the graph holds too little to add them up. */
  table?: ComponentChildren;
}

/** Everything on one profile: pickers, threads, the graph and the hot functions. */
export function ProfileView(props: Props) {
  const { data, params } = props;
  const named = (wanted: string | null) => data.measures.find(({ name }) => name === wanted);
  const measure = named(params.get("measure")) ?? named(data.measure) ?? data.measures[0];
  if (!measure) return <Empty title="No samples">This profile holds no stacks to draw.</Empty>;
  return <MeasureView {...props} measure={measure} />;
}

function useSelection(data: ProfileData, measure: Measure, params: URLSearchParams) {
  const lastDump = (measure.dumps?.length ?? 0) - 1;
  const askedDump = Number(params.get("dump") ?? lastDump);
  const dump = measure.dumps?.[askedDump] === undefined ? lastDump : askedDump;
  const scope = params.get("scope") ?? "";
  const search = params.get("search") ?? "";
  const path = params.get("zoom") ?? "";
  const bottomUp = params.get("direction") === "up";

  const threads = useMemo(() => weighThreads(data, measure, dump), [data, measure, dump]);
  const own = useMemo(() => weighStacks(data, measure, scope, dump), [data, measure, scope, dump]);
  const root = useMemo(
    () => (bottomUp ? bottomUpTree : topDownTree)(data.stacks, own),
    [data, own, bottomUp],
  );
  const zoom = useMemo(() => followPath(root, path), [root, path]);
  const found = useMemo(() => findFunctions(data, search), [data, search]);
  const matched = useMemo(() => found && foundWeight(data, own, found), [data, own, found]);
  return { dump, scope, search, bottomUp, threads, own, root, zoom, found, matched };
}

function ColorKey({ data, differential }: { data: ProfileData; differential: boolean }) {
  const { dark } = useInk();
  const origins = useMemo(() => [...new Set(data.functions.origin)].sort(), [data]);
  const items: [string, string][] = differential
    ? [
        ["More than before", changeColor(2, 1, dark)],
        ["Less than before", changeColor(1, 2, dark)],
      ]
    : origins.map((origin) => [originLabel(origin), originColor(origin, dark)]);
  return <Legend items={items} />;
}

function MeasureView(props: Props & { measure: Measure }) {
  const { data, measure, params, setParams, children, table } = props;
  const view = useSelection(data, measure, params);
  const { root, zoom, threads, scope, search, bottomUp, matched } = view;
  const differential = measure.rows.baseline !== undefined;
  const onZoom = (node: CallNode) => setParams({ zoom: pathOf(node) });
  const onScope = (value: string) => setParams({ scope: value, zoom: "" });
  const onSearch = (value: string) => setParams({ search: value }, "replace");
  useHotkeys((key) => {
    if (key !== "Escape" || (zoom === root && search === "")) return false;
    setParams(zoom === root ? { search: "" } : { zoom: "" });
    return true;
  });

  const samples = measure.rows.samples ? ` in ${plural(root.samples, "sample")}` : "";
  return (
    <div class="profile">
      <div class="toolbar">
        <MeasurePicker
          measures={data.measures}
          value={measure.name}
          onChange={(name) => setParams({ measure: name })}
        />
        {measure.dumps && measure.dumps.length > 1 && (
          <Select
            label="Dump"
            choices={measure.dumps.map((label, index) => [String(index), label])}
            value={String(view.dump)}
            onChange={(dump) => setParams({ dump })}
          />
        )}
        {threads.length > 1 && <ScopePicker threads={threads} value={scope} onChange={onScope} />}
        <Segmented
          label="Direction"
          choices={DIRECTIONS}
          value={bottomUp ? "up" : ""}
          onChange={(direction) => setParams({ direction, zoom: "" })}
        />
        {children}
        <span class="spacer" />
        <output class="matched">
          {matched !== undefined &&
            `${formatShare(matched, root.weight)} matched · ${formatWeight(matched, measure)}`}
        </output>
        <SearchBox label="Search functions" value={search} onChange={onSearch} />
      </div>
      {measure.notes.length > 0 && <p class="notice">{measure.notes.join("\n")}</p>}
      {(measure.activity || threads.length > 1) && !differential && (
        <ThreadChart measure={measure} threads={threads} scope={scope} onScope={onScope} />
      )}
      {root.size === 0 ? (
        <Empty title="Nothing to draw">
          {measure.label} is zero here. Pick another measure, dump or thread.
        </Empty>
      ) : (
        <>
          <div class="caption">
            <Breadcrumbs data={data} zoom={zoom} onZoom={onZoom} />
            <ColorKey data={data} differential={differential} />
          </div>
          <Icicle
            data={data}
            zoom={zoom}
            rootLabel={`${measure.label}: ${formatValue(root.weight, measure.unit)}${samples}`}
            falseRoots={bottomUp ? undefined : measure.false_roots}
            found={view.found}
            differential={differential}
            onZoom={onZoom}
            describe={(node) => (
              <NodeDetails {...{ data, measure, node, bottomUp }} whole={root.weight} />
            )}
          />
          {table ?? (
            <HotFunctions
              {...{ data, differential, search, onSearch }}
              own={view.own}
              whole={root.weight}
              unit={measure.unit}
            />
          )}
        </>
      )}
    </div>
  );
}
