/** From a profile and the address to the tree that is drawn. */
import { useMemo } from "preact/hooks";
import { type Measure, type ProfileData, weighStacks } from "./data";
import { findFunctions, foundWeight } from "./functions";
import { calleesOf, callersOf, hiding, keeping, type Target, targeted } from "./narrow";
import { bottomUpTree, followPath, topDownTree } from "./tree";

export function hiddenTargets(params: URLSearchParams): Target[] {
  return params.get("hide")?.split("\n") ?? [];
}

export interface Source {
  data: ProfileData;
  measure: Measure;
  scope: string;
  dump: number;
}

export type View = ReturnType<typeof useView>;

export function useView({ data, measure, scope, dump }: Source, params: URLSearchParams) {
  const search = params.get("search") ?? "";
  const path = params.get("zoom") ?? "";
  const focus = params.get("focus") ?? "";
  const bottomUp = params.get("direction") === "up";

  const all = useMemo(() => {
    const [own, hidden] = [weighStacks(data, measure, scope, dump), hiddenTargets(params)];
    return hidden.length > 0
      ? hiding(data.stacks, own, targeted(data, hidden))
      : { stacks: data.stacks, own };
  }, [data, measure, scope, dump, params.get("hide")]);
  const focused = useMemo(
    () =>
      focus
        ? (bottomUp ? callersOf : calleesOf)(all.stacks, all.own, targeted(data, [focus]))
        : undefined,
    [all, focus, bottomUp],
  );
  const drawn = focused ?? all;
  const root = useMemo(
    () => (bottomUp ? bottomUpTree : topDownTree)(drawn.stacks, drawn.own),
    [drawn, bottomUp],
  );
  const zoom = useMemo(() => followPath(root, path), [root, path]);
  // The whole stacks of the samples in the zoomed box.
  const zoomed = useMemo(() => {
    const members = zoom.members();
    const own = keeping(all.own, (stack) => members[focused?.moved[stack] ?? stack] === 1);
    return { stacks: all.stacks, own };
  }, [zoom]);
  const whole = useMemo(() => all.own.weight.reduce((sum, weight) => sum + weight, 0), [all]);
  const found = useMemo(() => findFunctions(data, search), [data, search]);
  const matched = useMemo(
    () => found && foundWeight(drawn.stacks, drawn.own, found),
    [drawn, found],
  );
  return { search, focus, bottomUp, root, zoom, zoomed, whole, found, matched };
}
