import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { apiUrl, request, useAction, useResource } from "../../shared/api";
import { SearchBox } from "../../shared/controls";
import { useHotkeys, useSize } from "../../shared/hooks";
import { Loaded } from "../../shared/Loaded";
import { formatInteger } from "../../shared/units";
import type { ViewProps } from "../recording";
import {
  type Details,
  type Group,
  type Place,
  parseSpan,
  type Range,
  spanText,
  type Tracks,
} from "./data";
import { ItemPanel, RangePanel } from "./Panel";
import { Scale } from "./paint";
import { Ruler } from "./Ruler";
import { groupRows, LABEL_WIDTH, pinnedRows } from "./rows";
import { type PaneProps, TrackPane } from "./TrackPane";
import { useWasd, useWindow, windowAround } from "./viewport";
import "./timeline.css";

/** Room for the scroll bar of the tracks. */
const GUTTER = 12;
type Layout = Pick<PaneProps, "pins" | "isOpen" | "onToggle">;

const NO_SELECTION = { item: "", range: "", tracks: "", thread: "", zoom: "", scope: "" };

interface Match {
  count: number;
  /** From 1. */
  position: number;
  place?: Place;
}

export function TimelineView(props: ViewProps) {
  const tracks = useResource<Tracks>(apiUrl(`${props.base}/tracks`));
  return (
    <Loaded resource={tracks} what="Laying out tracks">
      {(value) => <Timeline {...props} {...value} />}
    </Loaded>
  );
}

function listOf(text: string | null): number[] {
  return text ? text.split(",").map(Number) : [];
}

function toggled(list: number[], id: number): string {
  return (list.includes(id) ? list.filter((other) => other !== id) : [...list, id]).join(",");
}

/** A link from a finding names a thread instead of tracks. */
function rangeTracks(groups: Group[], params: URLSearchParams): number[] {
  if (!params.has("thread")) return listOf(params.get("tracks"));
  const utid = Number(params.get("thread"));
  return groups.flatMap(({ tracks }) =>
    tracks.filter((each) => each.utid === utid).map(({ id }) => id),
  );
}

/** The one thread that some tracks belong to, if there is only one. */
function threadOf(groups: Group[], ids: number[]): number | undefined {
  const tracks = groups.flatMap((group) => group.tracks.filter(({ id }) => ids.includes(id)));
  const tids = new Set(tracks.flatMap(({ tid }) => tid ?? []));
  const hasStates = tracks.some(({ kind }) => kind === "states" || kind === "slices");
  return tids.size === 1 && hasStates ? [...tids][0] : undefined;
}

/** Which groups are open and which tracks are pinned. The address lists what the user changed. */
function useRows(groups: Group[], { params, setParams }: ViewProps, filter: string) {
  const [flippedText, pinText] = [params.get("groups"), params.get("pins")];
  const flipped = listOf(flippedText);
  const pins = listOf(pinText);
  const isOpen = (group: Group) => filter !== "" || group.open !== flipped.includes(group.id);
  const rows = useMemo(() => {
    const fits = ({ name }: { name: string }) => name.toLowerCase().includes(filter);
    const narrowed = groups
      .map((group) => (fits(group) ? group : { ...group, tracks: group.tracks.filter(fits) }))
      .filter(({ tracks }) => tracks.length > 0);
    return groupRows(narrowed, isOpen);
  }, [groups, flippedText, filter]);
  return {
    rows,
    pinned: useMemo(() => pinnedRows(groups, pins), [groups, pinText]),
    pins,
    isOpen,
    onToggle: (group: Group) => setParams({ groups: toggled(flipped, group.id) }, "replace"),
    onPin: (track: number) => setParams({ pins: toggled(pins, track) }, "replace"),
  };
}

function Finder({ base, params, setParams, onGo }: ViewProps & { onGo: (place: Place) => void }) {
  const find = params.get("find") ?? "";
  const [match, setMatch] = useState<Match & { find: string }>();
  const searching = useAction();
  const findNext = (backwards: boolean) =>
    searching.run(async () => {
      const from = match?.find === find ? match.position : 0;
      const position = backwards ? from - 1 : from + 1;
      const found = await request<Match>(apiUrl(`${base}/search`, { text: find, position }));
      setMatch({ ...found, find });
      if (found.place) onGo(found.place);
    });

  return (
    <>
      <output class={searching.error ? "bad" : "muted"}>
        {searching.error ||
          (match?.find === find &&
            (match.count > 0 ? `${match.position} of ${formatInteger(match.count)}` : "No match"))}
      </output>
      <SearchBox
        label="Find slices, with Enter"
        value={find}
        onChange={(text) => setParams({ find: text }, "replace")}
        onSubmit={findNext}
      />
    </>
  );
}

/** The selected item or range, and its track, which is opened so that it can be scrolled to. */
function useSelection({ base, params, groups }: ViewProps & Tracks, layout: Layout) {
  const itemPath = params.get("item");
  const item = useResource<Details>(itemPath ? apiUrl(`${base}/tracks/${itemPath}`) : undefined);
  const span = parseSpan(params.get("range"));
  const range = span && { ...span, tracks: rangeTracks(groups, params) };

  const revealId = item.value?.track ?? range?.tracks[0];
  const reveal = useMemo(
    () => (revealId === undefined ? undefined : { track: revealId, depth: item.value?.depth ?? 0 }),
    [revealId, item.value],
  );
  useLayoutEffect(() => {
    const group = groups.find(({ tracks }) => tracks.some(({ id }) => id === revealId));
    const hidden = group && !layout.isOpen(group) && !layout.pins.includes(revealId ?? -1);
    if (hidden) layout.onToggle(group);
  }, [reveal]);
  return { itemPath, item, range, reveal };
}

function Timeline(props: ViewProps & Tracks) {
  const { base, params, setParams, duration, groups } = props;
  const frame = useRef<HTMLDivElement>(null);
  const anchor = useRef(0.5);
  const { width } = useSize(frame);
  const [window, move] = useWindow(duration, params, setParams);
  const scale = useMemo(
    () => new Scale(window, Math.max(width - LABEL_WIDTH - GUTTER, 0)),
    [window, width],
  );
  useWasd(move, anchor);

  const [filter, setFilter] = useState("");
  const { rows, pinned, ...layout } = useRows(groups, props, filter.trim().toLowerCase());
  const { itemPath, item, range, reveal } = useSelection(props, layout);
  const [dragged, setDragged] = useState<Range>();

  const onSelect = (place: Place | undefined) =>
    setParams({ ...NO_SELECTION, item: place ? `${place.track}/${place.id}` : "" });
  const onGo = (place: Place) => {
    const seen = place.start >= window.start && place.start + place.dur <= window.end;
    if (!seen || place.dur < 3 * scale.nsPerPixel) move(() => windowAround(place.start, place.dur));
    onSelect(place);
  };
  const onRange = (drawn: Range, finished: boolean) => {
    setDragged(finished ? undefined : drawn);
    if (!finished) return;
    setParams({ ...NO_SELECTION, range: spanText(drawn), tracks: drawn.tracks.join(",") });
  };
  const onClose = () => onSelect(undefined);
  const onZoom = () => {
    const target = item.value ?? (range && { start: range.start, dur: range.end - range.start });
    move(() => (target ? windowAround(target.start, target.dur) : { start: 0, end: duration }));
  };
  useHotkeys((key) => {
    if (key === "f") onZoom();
    if (key === "Escape" && !params.has("zoom")) onClose();
    return key === "f";
  });

  const pane: PaneProps = {
    ...{ base, scale, anchor, move, onSelect, onRange, ...layout },
    search: (params.get("find") ?? "").trim().toLowerCase(),
    selected: item.value,
    range: dragged ?? range,
  };
  return (
    <div ref={frame} class="timeline">
      <div class="toolbar">
        <input
          type="search"
          aria-label="Filter tracks"
          placeholder="Filter tracks"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        <button type="button" onClick={() => move(() => ({ start: 0, end: duration }))}>
          Show all
        </button>
        <span class="muted">W S or Ctrl+wheel zoom · A D or Shift+drag pan · drag selects</span>
        <span class="spacer" />
        <Finder {...props} onGo={onGo} />
      </div>
      <Ruler {...{ scale, duration, move }} range={pane.range} />
      {pinned.length > 0 && <TrackPane {...pane} rows={pinned} pinned />}
      <TrackPane {...pane} rows={rows} reveal={reveal} />
      {itemPath && <ItemPanel {...{ item, onGo, onZoom, onClose }} />}
      {range && (
        <RangePanel
          {...props}
          {...{ range, onZoom, onClose }}
          tid={threadOf(groups, range.tracks)}
        />
      )}
    </div>
  );
}
