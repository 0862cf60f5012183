import { useMemo, useRef, useState } from "preact/hooks";
import { apiUrl, request, useAction, useResource } from "../../shared/api";
import { useHotkeys, useSize } from "../../shared/hooks";
import { useKept } from "../../shared/kept";
import { ErrorNotice, Loaded } from "../../shared/Loaded";
import type { ViewProps } from "../recording";
import { type Place, type Range, type Span, spanText, type Tracks } from "./data";
import { Finder } from "./Finder";
import { LogPanel } from "./LogPanel";
import { useLayout } from "./layout";
import { Marks, withMark } from "./Marks";
import { Grip, useHeight } from "./Panel";
import { Scale } from "./paint";
import { Ruler } from "./Ruler";
import { heightOf, LABEL_WIDTH, type Row } from "./rows";
import { SelectionPanel } from "./SelectionPanel";
import { NO_SELECTION, useSelection } from "./selection";
import { type PaneProps, TrackPane } from "./TrackPane";
import { useWasd, useWindow, windowAround } from "./viewport";
import "./timeline.css";

/** Room for the scroll bar of the tracks. */
const GUTTER = 12;
/** Until the user drags its edge, the pinned pane grows with its tracks up to this. */
const USUAL_PINNED_HEIGHT = 220;

export function TimelineView(props: ViewProps) {
  const tracks = useResource<Tracks>(apiUrl(`${props.base}/tracks`));
  return (
    <Loaded resource={tracks} what="Laying out tracks">
      {(value) => <Timeline {...props} {...value} />}
    </Loaded>
  );
}

function PinnedPane(props: PaneProps & { rows: Row[] }) {
  const [limit, setLimit] = useHeight("pinned", USUAL_PINNED_HEIGHT);
  return (
    <div class="pinned-pane" style={{ height: `${Math.min(limit, heightOf(props.rows) + 2)}px` }}>
      <TrackPane {...props} pinned />
      <Grip edge="bottom" onResize={setLimit} />
    </div>
  );
}

function Timeline(props: ViewProps & Tracks) {
  const { base, workspace, params, setParams, duration, groups } = props;
  const frame = useRef<HTMLDivElement>(null);
  const anchor = useRef(0.5);
  const { width } = useSize(frame);
  const [window, move] = useWindow(duration, params, setParams);
  const scale = useMemo(
    () => new Scale(window, Math.max(width - LABEL_WIDTH - GUTTER, 0)),
    [window, width],
  );
  useWasd(move, anchor);

  const layout = useLayout(groups, props);
  const selection = useSelection(props, layout);
  const [marks, setMarks] = useKept(workspace.marks);
  const [dragged, setDragged] = useState<Range>();
  const picking = useAction();
  const logTrack = groups.flatMap(({ tracks }) => tracks).find(({ kind }) => kind === "logs");
  const showsLogs = logTrack !== undefined && params.has("logs");

  const onSelect = (place: Pick<Place, "track" | "id"> | undefined) =>
    setParams({ ...NO_SELECTION, item: place ? `${place.track}/${place.id}` : "" });
  const onSelectGap = (track: number, time: number) =>
    picking.run(async () => {
      const url = apiUrl(`${base}/tracks/${track}`, { at: Math.round(time) });
      onSelect((await request<{ place?: Place }>(url)).place);
    });
  const onGo = (place: Place) => {
    const seen = place.start >= window.start && place.start + place.dur <= window.end;
    if (!seen || place.dur < 3 * scale.nsPerPixel) move(() => windowAround(place.start, place.dur));
    onSelect(place);
    layout.show(place.track);
  };
  const onRange = (drawn: Range, finished: boolean) => {
    setDragged(finished ? undefined : drawn);
    if (!finished) return;
    setParams({ ...NO_SELECTION, range: spanText(drawn), tracks: drawn.tracks.join(",") });
  };
  const onClose = () => onSelect(undefined);
  const zoomTo = (span: Span | undefined) =>
    move(() =>
      span ? windowAround(span.start, span.end - span.start) : { start: 0, end: duration },
    );
  const onZoom = () => zoomTo(selection.span);
  const onMark = () => {
    const pointed = Math.round(scale.time(anchor.current * scale.width));
    setMarks(withMark(marks, selection.span ?? { start: pointed, end: pointed }));
  };
  useHotkeys((key) => {
    if (key === "f") onZoom();
    if (key === "m") onMark();
    if (key === "Escape" && !params.has("zoom")) onClose();
    return key === "f" || key === "m";
  });

  const pane: PaneProps = {
    ...{ base, scale, anchor, move, marks, layout, onSelect, onSelectGap, onRange },
    search: (params.get("find") ?? "").trim().toLowerCase(),
    selected: selection.item?.value,
    range: dragged ?? selection.range,
    reveal: selection.reveal,
  };
  return (
    <div ref={frame} class="timeline">
      <div class="toolbar">
        <input
          type="search"
          aria-label="Filter tracks"
          placeholder="Filter tracks"
          value={layout.filter}
          onInput={(event) => layout.setFilter(event.currentTarget.value)}
        />
        <button type="button" onClick={() => zoomTo(undefined)}>
          Show all
        </button>
        {logTrack && (
          <button
            type="button"
            aria-pressed={showsLogs}
            onClick={() => setParams({ logs: showsLogs ? "" : "1" })}
          >
            Log
          </button>
        )}
        <span class="spacer clip muted">W S zoom · A D pan · drag selects</span>
        <Finder {...props} onGo={onGo} />
      </div>
      <ErrorNotice error={picking.error} />
      <Ruler {...{ scale, duration, move }} range={pane.range} />
      {marks.length > 0 && <Marks {...{ scale, marks }} onChange={setMarks} onZoom={zoomTo} />}
      {layout.pinned.length > 0 && <PinnedPane {...pane} rows={layout.pinned} />}
      <TrackPane {...pane} rows={layout.rows} />
      {(selection.item || selection.range) && (
        <SelectionPanel {...props} {...{ selection, onGo, onZoom, onMark, onClose }} />
      )}
      {showsLogs && <LogPanel {...props} {...{ window, onSelect }} track={logTrack.id} />}
    </div>
  );
}
