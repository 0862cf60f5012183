/** The selected item or range, which the address holds. */
import { useLayoutEffect, useMemo } from "preact/hooks";
import { apiUrl, type Resource, useResource } from "../../shared/api";
import type { ViewProps } from "../recording";
import { detailsOf, isAdded } from "./added";
import {
  type Details,
  type Group,
  type Place,
  parseSpan,
  type Span,
  type Track,
  type Tracks,
} from "./data";
import type { Layout } from "./layout";

export const NO_SELECTION = {
  item: "",
  range: "",
  tracks: "",
  thread: "",
  track_id: "",
  slice: "",
  zoom: "",
  scope: "",
  focus: "",
};

function tracksOf(groups: Group[], isWanted: (track: Track) => boolean): Track[] {
  return groups.flatMap(({ tracks }) => tracks.filter(isWanted));
}

interface Located {
  track?: number;
  place?: Place;
}

/** Where the row of SQL that a link names is, if anywhere. Undefined until that is known. */
function useLocated(base: string, params: URLSearchParams): Located | undefined {
  const [id, track_id] = ["slice", "track_id"].map((name) => params.get(name) ?? undefined);
  const query = { id, track_id, ...parseSpan(params.get("range")) };
  const url = (id ?? track_id) && apiUrl(`${base}/locate`, query);
  const { value, error } = useResource<Located>(url || undefined);
  return url && !error ? value : {};
}

/** A link from elsewhere names a thread or a row instead of tracks. */
function rangeTracks(groups: Group[], params: URLSearchParams, { track }: Located): number[] {
  if (params.has("thread"))
    return tracksOf(groups, ({ utid }) => utid === Number(params.get("thread"))).map(
      ({ id }) => id,
    );
  return track === undefined ? (params.get("tracks")?.split(",").map(Number) ?? []) : [track];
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

/** Its track is brought into sight, unless the filter hides it. */
export function useSelection({ base, params, groups }: ViewProps & Tracks, layout: Layout) {
  const located = useLocated(base, params);
  const slice = located?.place;
  const item = useItem(base, slice ? `${slice.track}/${slice.id}` : params.get("item"), layout);
  const place = item?.value;
  const asked = slice ? undefined : parseSpan(params.get("range"));
  const range = asked && located && { ...asked, tracks: rangeTracks(groups, params, located) };
  const span: Span | undefined = place
    ? { start: place.start, end: place.start + place.dur }
    : range;

  const revealId = place?.track ?? range?.tracks[0];
  const reveal = useMemo(
    () => (revealId === undefined ? undefined : { track: revealId, depth: place?.depth ?? 0 }),
    [revealId, place],
  );
  useLayoutEffect(() => {
    if (reveal) layout.unfold(reveal.track);
  }, [reveal]);
  const thread = threadOf(groups, place ? [place.track] : (range?.tracks ?? []));
  return { item, range, span, thread, reveal };
}
