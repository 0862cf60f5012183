import type { ProfileData } from "../flame/data";
import { ProfileView } from "../flame/ProfileView";
import { apiUrl, useResource } from "../shared/api";
import { type Choice, Empty, Segmented, Select } from "../shared/controls";
import { Loaded } from "../shared/Loaded";
import { type Section, Sections } from "../shared/Sections";
import type { Listed, PageProps } from "./recording";

interface Comparison {
  app: string | null;
  sections: Section[];
  /** Differential. Absent unless both sides have stacks. */
  profile?: ProfileData;
}

const SHOWN = [
  ["", "Changes"],
  ["flame", "Flame graph"],
] as const;

const SCOPES = [
  ["", "The app"],
  ["1", "Whole system"],
] as const;

export function ComparePage({ params, setParams }: PageProps) {
  const library = useResource<Listed[]>(apiUrl("recordings"));
  const [before, after] = [params.get("before") ?? "", params.get("after") ?? ""];
  const system = params.has("system") ? "1" : "";
  const url = before && after ? apiUrl("comparison", { before, after, system }) : undefined;
  const comparison = useResource<Comparison>(url);
  const profile = comparison.value?.profile?.measures.length ? comparison.value.profile : undefined;
  const shown = profile && params.get("view") === "flame" ? "flame" : "";
  const change = (changes: Record<string, string>) =>
    setParams({ ...changes, zoom: "", scope: "" });

  const picker = (side: "before" | "after", label: string, value: string) => {
    const entries = (library.value ?? []).map(({ id, title }): Choice => [id, `${title} (${id})`]);
    return (
      <>
        <span class="muted">{label}</span>
        <Select
          {...{ label, value }}
          choices={[["", "Choose…"], ...entries]}
          onChange={(id) => change({ [side]: id })}
        />
      </>
    );
  };
  return (
    <div class="page">
      <div class="toolbar">
        <h1>Compare</h1>
        <span class="spacer" />
        {picker("before", "Before", before)}
        <button
          type="button"
          aria-label="Swap"
          title="Swap"
          onClick={() => change({ before: after, after: before })}
        >
          ⇄
        </button>
        {picker("after", "After", after)}
        {(system || comparison.value?.app || comparison.error) && (
          <Segmented
            label="Scope"
            choices={SCOPES}
            value={system}
            onChange={(next) => change({ system: next })}
          />
        )}
        {profile && (
          <Segmented
            label="View"
            choices={SHOWN}
            value={shown}
            onChange={(view) => setParams({ view })}
          />
        )}
      </div>
      {url ? (
        <Loaded resource={comparison} what="Comparing">
          {({ sections }) =>
            profile && shown ? (
              <ProfileView data={profile} {...{ params, setParams }} />
            ) : (
              <Sections sections={sections} />
            )
          }
        </Loaded>
      ) : (
        <Loaded resource={library} what="Reading the library">
          {({ length }) => (
            <Empty
              title={length < 2 ? "A comparison needs two recordings" : "Choose two recordings"}
            >
              Record the same steps before and after a change.
            </Empty>
          )}
        </Loaded>
      )}
    </div>
  );
}
