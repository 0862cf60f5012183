/** Which tracks are on show: groups that are open, a filter, pins, and tracks that the user added. */
import { useMemo } from "preact/hooks";
import { type Kept, useKept } from "../../shared/kept";
import type { ViewProps } from "../recording";
import { contentOf, isAdded } from "./added";
import type { Group } from "./data";
import { groupRows, pinnedRows } from "./rows";

export type Layout = ReturnType<typeof useLayout>;

function toggle({ value, set }: Kept<number[]>, id: number): void {
  set(value.includes(id) ? value.filter((other) => other !== id) : [...value, id]);
}

function narrowed(groups: Group[], filter: string): Group[] {
  const fits = ({ name }: { name: string }) => name.toLowerCase().includes(filter);
  return groups
    .map((group) => (fits(group) ? group : { ...group, tracks: group.tracks.filter(fits) }))
    .filter(({ tracks }) => tracks.length > 0);
}

export function useLayout(groups: Group[], { workspace, params, setParams }: ViewProps) {
  const filter = params.get("filter") ?? "";
  const setFilter = (text: string) => setParams({ filter: text }, "replace");
  const [flipped] = useKept(workspace.flippedGroups);
  const [pins] = useKept(workspace.pins);
  const [added, setAdded] = useKept(workspace.addedTracks);
  const wanted = filter.trim().toLowerCase();
  const isUnfolded = (group: Group) => group.open !== flipped.includes(group.id);
  const isOpen = (group: Group) => wanted !== "" || isUnfolded(group);
  const onToggle = (group: Group) => toggle(workspace.flippedGroups, group.id);
  const rows = useMemo(
    () => groupRows(narrowed(groups, wanted), isOpen),
    [groups, flipped, wanted],
  );
  const pinned = useMemo(() => {
    const own: Group = { id: -1, name: "", open: true, tracks: added.map(({ track }) => track) };
    return pinnedRows([own, ...groups], [...own.tracks.map(({ id }) => id), ...pins]);
  }, [groups, pins, added]);
  /** Opens the group of a track that is hidden, and returns whether it was. */
  const unfold = (id: number) => {
    const group = groups.find(({ tracks }) => tracks.some((track) => track.id === id));
    if (!group || [...rows, ...pinned].some(({ track }) => track?.id === id)) return false;
    if (!isUnfolded(group)) onToggle(group);
    return true;
  };

  return {
    ...{ filter, setFilter, rows, pinned, pins, added, isOpen, onToggle, unfold },
    addedContents: useMemo(
      () => new Map(added.map((each) => [each.track.id, contentOf(each)])),
      [added],
    ),
    /** Unpinning an added track removes it. */
    onPin: (id: number) =>
      isAdded(id)
        ? setAdded(added.filter(({ track }) => track.id !== id))
        : toggle(workspace.pins, id),
    /** Drops the filter and opens the track's group, if either hides it. */
    show: (id: number) => {
      if (unfold(id)) setFilter("");
    },
  };
}
