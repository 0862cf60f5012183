import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { Resource } from "../shared/api";
import { Chip, Empty, Legend, SearchBox, Segmented, Select } from "../shared/controls";
import { saveText } from "../shared/download";
import { useHotkeys, useInk } from "../shared/hooks";
import { Loaded, Notices } from "../shared/Loaded";
import { formatDuration, formatShare, formatValue, plural } from "../shared/units";
import { Annotated } from "./Annotated";
import { changeColor, originColor, originLabel } from "./colors";
import { isInScope, type Measure, type ProfileData, reweighThreads, weighThreads } from "./data";
import { foldedText } from "./folded";
import { HotFunctions } from "./HotFunctions";
import { Icicle } from "./Icicle";
import { useMatches, zoomFor } from "./matches";
import { type Address, TargetButtons, TargetChips } from "./Narrowing";
import { formatWeight, NodeDetails } from "./NodeDetails";
import { functionTarget } from "./narrow";
import { Breadcrumbs, MeasurePicker, ScopePicker } from "./pickers";
import { type Period, ThreadChart } from "./ThreadChart";
import { type CallNode, pathOf } from "./tree";
import { type Source, useView, type View } from "./view";
import "./flame.css";

const DIRECTIONS = [
  ["", "Top-down"],
  ["up", "Bottom-up"],
] as const;

const FOCUSED_DIRECTIONS = [
  ["", "Callees"],
  ["up", "Callers"],
] as const;

/** For a page that can fetch the samples of part of the time. */
export interface PeriodPicker {
  period: Period | undefined;
  /** The profile of that period. */
  profile: Resource<ProfileData>;
  onPick: (period: Period | undefined) => void;
}

/** The address holds: measure, dump, scope, direction, search, zoom, focus, hide, source. */
interface Props extends Address {
  data: ProfileData;
  periods?: PeriodPicker;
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

/** The samples to draw: those of a dump, of the picked period, and of a thread or process. */
function useSource({ data, params }: Props, measure: Measure, periods: PeriodPicker | undefined) {
  const lastDump = (measure.dumps?.length ?? 0) - 1;
  const askedDump = Number(params.get("dump") ?? lastDump);
  const dump = measure.dumps?.[askedDump] === undefined ? lastDump : askedDump;
  const part = periods?.period && periods.profile.value;
  const shown = useMemo(() => {
    if (!part) return { data, measure };
    const empty = { ...measure, rows: { stack: [], thread: [], weight: [] } };
    return {
      data: part,
      measure: part.measures.find(({ name }) => name === measure.name) ?? empty,
    };
  }, [data, measure, part]);
  const threads = useMemo(() => {
    const all = weighThreads(data, measure, dump);
    return part ? reweighThreads(all, weighThreads(part, shown.measure, dump)) : all;
  }, [shown, dump]);

  // A thread that this measure lacks could be neither seen nor unpicked.
  const asked = params.get("scope") ?? "";
  const scope = threads.some(({ thread }) => isInScope(thread, asked)) ? asked : "";
  const source: Source = { ...shown, scope, dump };
  return { source, threads };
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

interface GraphProps extends Props {
  source: Source;
  view: View;
  match: CallNode | undefined;
}

function Graph({ source, view, match, table, params, setParams }: GraphProps) {
  const { data, measure, dump } = source;
  const annotated = params.get("source");
  const { root, zoom, whole, search, bottomUp, focus } = view;
  if (root.size === 0) {
    return (
      <Empty title="Nothing to draw">
        {measure.label} is zero here. Pick another measure, dump, thread or focus.
      </Empty>
    );
  }
  const differential = measure.rows.baseline !== undefined;
  const onZoom = (node: CallNode) => setParams({ zoom: pathOf(node) });
  const samples = measure.rows.samples ? ` in ${plural(root.samples, "sample")}` : "";
  const share = focus ? `, ${formatShare(root.weight, whole)} of all` : "";
  return (
    <>
      <div class="caption">
        <Breadcrumbs data={data} zoom={zoom} onZoom={onZoom} />
        {zoom !== root && (
          <TargetButtons target={functionTarget(data, zoom.fn)} {...{ params, setParams }} />
        )}
        <span class="spacer" />
        <ColorKey data={data} differential={differential} />
      </div>
      <Icicle
        {...{ data, zoom, match, differential, onZoom }}
        rootLabel={`${measure.label}: ${formatValue(root.weight, measure.unit)}${samples}${share}`}
        falseRoots={bottomUp || focus ? undefined : measure.false_roots}
        found={view.found}
        describe={(node) => (
          <NodeDetails {...{ data, measure, node, whole, bottomUp }} focused={focus !== ""} />
        )}
      />
      {annotated && (
        <Annotated
          name={annotated}
          onClose={() => setParams({ source: "" })}
          {...{ measure, dump }}
        />
      )}
      {table ?? (
        <HotFunctions
          {...{ data, whole, differential, search, params, setParams, ...view.zoomed }}
          unit={measure.unit}
          isPart={zoom !== root || focus !== ""}
        />
      )}
    </>
  );
}

function MeasureView(props: Props & { measure: Measure }) {
  const { data, measure, params, setParams, table } = props;
  const periods = measure.activity && props.periods;
  const { source, threads } = useSource(props, measure, periods);
  const { scope } = source;
  const view = useView(source, params);
  const { root, zoom, search, focus, matched } = view;
  const matches = useMatches(root, view.found, (node) =>
    setParams({ zoom: pathOf(zoomFor(node, zoom)) }, "replace"),
  );
  const differential = measure.rows.baseline !== undefined;
  const onScope = (value: string) => setParams({ scope: value, zoom: "" });
  const saveFolded = () =>
    saveText(foldedText(source.data, view.zoomed.stacks, view.zoomed.own), `${data.title}.folded`);
  useHotkeys((key) => {
    if (key !== "Escape" || (zoom === root && search === "")) return false;
    setParams(zoom === root ? { search: "" } : { zoom: "" });
    return true;
  });

  const period = periods?.period;
  const graph = <Graph {...props} {...{ source, view }} match={matches.node} />;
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
            value={String(source.dump)}
            onChange={(dump) => setParams({ dump })}
          />
        )}
        {threads.length > 1 && <ScopePicker threads={threads} value={scope} onChange={onScope} />}
        <Segmented
          label="Direction"
          choices={focus ? FOCUSED_DIRECTIONS : DIRECTIONS}
          value={view.bottomUp ? "up" : ""}
          onChange={(direction) => setParams({ direction, zoom: "" })}
        />
        {!differential && !table && (
          <button type="button" title="Save the samples on show" onClick={saveFolded}>
            Folded stacks
          </button>
        )}
        <span class="search">
          {matched !== undefined && (
            <>
              <output class="matched">
                {formatShare(matched, view.whole)} matched · {formatWeight(matched, measure)}
                {matches.label && ` · ${matches.label}`}
              </output>
              <button type="button" aria-label="Previous match" onClick={() => matches.step(true)}>
                ‹
              </button>
              <button type="button" aria-label="Next match" onClick={() => matches.step(false)}>
                ›
              </button>
            </>
          )}
          <SearchBox
            label="Search functions"
            value={search}
            onChange={(text) => setParams({ search: text }, "replace")}
            onSubmit={matches.step}
          />
        </span>
      </div>
      <Notices lines={measure.notes} />
      {(measure.activity || threads.length > 1) && !differential && (
        <ThreadChart {...{ measure, threads, scope, period, onScope }} onPeriod={periods?.onPick} />
      )}
      <div class="toolbar chips">
        {period && (
          <Chip
            label={`From ${formatDuration(period.start)} to ${formatDuration(period.end)}`}
            onRemove={() => periods.onPick(undefined)}
          />
        )}
        <TargetChips {...{ params, setParams }} />
      </div>
      {period ? (
        <Loaded resource={periods.profile} what="Adding up stacks">
          {() => graph}
        </Loaded>
      ) : (
        graph
      )}
    </div>
  );
}
