/** The selected item or range, which the address holds. */
import { useLayoutEffect, useMemo } from "preact/hooks";
import { apiUrl, type Resource, useResource } from "../../shared/api";
import type { ViewProps } from "../recording";
import { detailsOf, isAdded } from "./added";
import { type Details, type Group, parseSpan, type Span, type Track, type Tracks } from "./data";
import type { Layout } from "./layout";

export const NO_SELECTION = {
  item: "",
  range: "",
  tracks: "",
  thread: "",
  zoom: "",
  scope: "",
  focus: "",
};

function tracksOf(groups: Group[], isWanted: (track: Track) => boolean): Track[] {
  return groups.flatMap(({ tracks }) => tracks.filter(isWanted));
}

/** A link from elsewhere names a thread instead of tracks. */
function rangeTracks(groups: Group[], params: URLSearchParams): number[] {
  if (!params.has("thread")) return params.get("tracks")?.split(",").map(Number) ?? [];
  return tracksOf(groups, ({ utid }) => utid === Number(params.get("thread"))).map(({ id }) => id);
}

export interface SelectedThread {
  utid: number;
  tid: number;
  hasStates: boolean;
}

/** The one thread whose states or slices are among some tracks, if there is only one. */
function threadOf(groups: Group[], ids: number[]): SelectedThread | undefined {
  const tracks = tracksOf(groups, ({ id, utid }) => ids.includes(id) && utid !== undefined);
  const { utid, tid } = tracks.find(({ kind }) => kind === "states" || kind === "slices") ?? {};
  if (utid === undefined || tid === undefined || tracks.some((each) => each.utid !== utid))
    return undefined;
  const states = tracksOf(groups, (each) => each.utid === utid && each.kind === "states");
  return { utid, tid, hasStates: states.length > 0 };
}

function useItem(
  base: string,
  path: string | null,
  { added }: Layout,
): Resource<Details> | undefined {
  const [trackId = 0, id = 0] = path?.split("/").map(Number) ?? [];
  const fetched = useResource<Details>(
    path && !isAdded(trackId) ? apiUrl(`${base}/tracks/${path}`) : undefined,
  );
  const own = added.find(({ track }) => track.id === trackId);
  const value = useMemo(() => own && detailsOf(own, id), [own, id]);
  if (!isAdded(trackId)) return path ? fetched : undefined;
  return value && { ...fetched, value };
}

export type Selection = ReturnType<typeof useSelection>;

/** Its track is brought into sight. */
export function useSelection({ base, params, groups }: ViewProps & Tracks, layout: Layout) {
  const item = useItem(base, params.get("item"), layout);
  const place = item?.value;
  const asked = parseSpan(params.get("range"));
  const range = asked && { ...asked, tracks: rangeTracks(groups, params) };
  const span: Span | undefined = place
    ? { start: place.start, end: place.start + place.dur }
    : range;

  const revealId = place?.track ?? range?.tracks[0];
  const reveal = useMemo(
    () => (revealId === undefined ? undefined : { track: revealId, depth: place?.depth ?? 0 }),
    [revealId, place],
  );
  useLayoutEffect(() => reveal && layout.show(reveal.track), [reveal]);
  const thread = threadOf(groups, place ? [place.track] : (range?.tracks ?? []));
  return { item, range, span, thread, reveal };
}
