import { useMemo } from "preact/hooks";
import { apiUrl, useResource } from "../../shared/api";
import { Empty, Legend, Segmented, Swatch } from "../../shared/controls";
import { useArrowKeys, useInk } from "../../shared/hooks";
import { Loaded } from "../../shared/Loaded";
import { formatDuration, formatInteger, formatShare, plural } from "../../shared/units";
import { VirtualTable } from "../../shared/VirtualTable";
import type { ViewProps } from "../recording";
import { jankColor } from "../timeline/colors";
import { AppPicker } from "./AppPicker";
import { BudgetBar, FindingDetails, FindingLinks } from "./Budget";
import type { Explanation } from "./data";
import { type Frame, FrameChart, tagOf } from "./FrameChart";

interface FrameList {
  app: string | null;
  method: string | null;
  frames: Frame[];
  late: number;
  p50_ns: number;
  p90_ns: number;
  p99_ns: number;
}

const METHODS: Record<string, string> = {
  choreographer: "Found from Choreographer's slices",
  flutter: "Found from Flutter's timeline",
  buffer_swaps: "Found from buffer swaps",
};

const BOUNDS: Record<string, string> = {
  ui: "the UI thread",
  raster: "the raster thread",
  game: "the game thread",
  render: "the render thread",
  gpu: "the GPU",
};

const ORDERS = [
  ["", "Worst first"],
  ["time", "In order"],
] as const;

/** Without the package, which all layers of an app share. */
function shortLayer(layer: string): string {
  return layer.replace(/^TX - (.*\/([a-z0-9_]*\.)*)?/, "");
}

/** The budget of one frame. */
function FrameBudget({ recording, base, params, row }: ViewProps & { row: number }) {
  const app = params.get("app") ?? undefined;
  const explanation = useResource<Explanation>(apiUrl(`${base}/findings`, { app, row }));
  return (
    <Loaded resource={explanation} what="Accounting for the frame">
      {({ selection }) =>
        selection && (
          <>
            <div class="toolbar">
              <h2>{selection.title}</h2>
              <span class="spacer" />
              <FindingLinks recording={recording} finding={selection} />
            </div>
            <BudgetBar budget={selection.budget} />
            <FindingDetails finding={selection} />
          </>
        )
      }
    </Loaded>
  );
}

function Frames({ list, ...props }: ViewProps & { list: FrameList }) {
  const { recording, params, setParams } = props;
  const { frames } = list;
  const { dark } = useInk();
  const order = params.get("order") === "time" ? "time" : "";
  const rows = useMemo(
    () =>
      order
        ? frames
        : frames.toSorted(
            (a, b) => Number(b.late) - Number(a.late) || b.duration_ns - a.duration_ns,
          ),
    [frames, order],
  );
  const tags = useMemo(() => [...new Set(frames.map(tagOf))], [frames]);
  const hasLayers = useMemo(() => new Set(frames.map(({ layer }) => layer)).size > 1, [frames]);
  const drawing = recording.candidates.filter(({ selector }) => recording.apps.includes(selector));
  const selected = frames[Number(params.get("frame") ?? Number.NaN)] ?? rows[0];
  const position = selected ? rows.indexOf(selected) : 0;
  const select = (frame: Frame) => setParams({ frame: String(frames.indexOf(frame)) }, "replace");
  useArrowKeys(rows, position, select);

  const head = (
    <>
      <th style={{ width: "104px" }}>Frame</th>
      <th style={{ width: "80px" }} class="number">
        At
      </th>
      <th style={{ width: "80px" }} class="number">
        Time
      </th>
      <th>Jank</th>
      {hasLayers && <th>Layer</th>}
    </>
  );
  const row = (frame: Frame, index: number) => (
    <tr key={index} class={frame === selected ? "selected" : ""} onClick={() => select(frame)}>
      <td title={frame.layer ?? ""}>
        <Swatch color={jankColor(tagOf(frame), dark)} />
        {frame.id}
      </td>
      <td class="number muted">{((frame.ts - recording.origin) / 1e9).toFixed(3)} s</td>
      <td class="number">{formatDuration(frame.duration_ns)}</td>
      <td class={frame.late ? "" : "muted"} title={frame.jank_type ?? ""}>
        {frame.jank_type ?? (frame.late ? "Late" : "None")}
        {frame.bound_by && `, held up by ${BOUNDS[frame.bound_by] ?? frame.bound_by}`}
      </td>
      {hasLayers && (
        <td class="muted" title={frame.layer ?? ""}>
          {shortLayer(frame.layer ?? "")}
        </td>
      )}
    </tr>
  );
  return (
    <div class="frames">
      <div class="toolbar">
        <AppPicker {...props} apps={drawing} alsoSets={{ frame: "" }} />
        {selected && (
          <output>
            <b>{plural(frames.length, "frame")}</b>, {formatInteger(list.late)} late (
            {formatShare(list.late, frames.length)}){" "}
            <span class="muted">
              · median {formatDuration(list.p50_ns)} · 90% {formatDuration(list.p90_ns)} · 99%{" "}
              {formatDuration(list.p99_ns)}{" "}
              {METHODS[list.method ?? ""] && `· ${METHODS[list.method ?? ""]}`}
            </span>
          </output>
        )}
        <span class="spacer" />
        <Legend items={tags.map((tag) => [tag, jankColor(tag, dark)])} />
      </div>
      {selected ? (
        <>
          <FrameChart {...{ frames, selected }} median={list.p50_ns} onSelect={select} />
          <div class="split">
            <div>
              <Segmented
                label="Order"
                choices={ORDERS}
                value={order}
                onChange={(next) => setParams({ order: next })}
              />
              <VirtualTable label="Frames" {...{ head, rows, row }} reveal={position} />
            </div>
            <aside aria-label="Budget">
              <FrameBudget {...props} row={selected.row} />
            </aside>
          </div>
        </>
      ) : (
        <Empty title="This app drew no frames">
          Pick another, or record with the Frames preset.
        </Empty>
      )}
    </div>
  );
}

export function FramesView(props: ViewProps) {
  const app = props.params.get("app") ?? undefined;
  const list = useResource<FrameList>(apiUrl(`${props.base}/frames`, { app }));
  return (
    <Loaded resource={list} what="Finding frames">
      {(value) => <Frames {...props} list={value} />}
    </Loaded>
  );
}
