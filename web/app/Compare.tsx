import type { ProfileData } from "../flame/data";
import { ProfileView } from "../flame/ProfileView";
import { apiUrl, useResource } from "../shared/api";
import { Chip, type Choice, Empty, Segmented, Select } from "../shared/controls";
import type { ParamChanges } from "../shared/hooks";
import { Loaded, Notices } from "../shared/Loaded";
import { type Section, Sections } from "../shared/Sections";
import { type Listed, ownerOf, type PageProps, type Recording, recordingPath } from "./recording";

export interface Comparison {
  sections: Section[];
  /** Of damaged runs. */
  warnings: string[];
  /** Differential. Absent unless both sides have stacks. */
  profile?: ProfileData;
}

const SHOWN = [
  ["", "Figures"],
  ["flame", "Flame graph"],
] as const;

const BASES = [
  ["", "Per run"],
  ["second", "Per second"],
  ["frame", "Per frame"],
] as const;

/** Among the choices of an app. */
const SYSTEM = " system";

interface SideProps {
  label: string;
  ids: string[];
  library: Listed[];
  onChange: (ids: string[]) => void;
}

function titleOf(id: string, library: Listed[]): string {
  const owner = library.find((entry) => ownerOf(entry.id) === ownerOf(id));
  return owner ? `${owner.title} ${id.slice(ownerOf(id).length)}`.trim() : id;
}

/** The runs of one side. A click takes one away. */
function Side({ label, ids, library, onChange }: SideProps) {
  const unused = library
    .filter(({ id }) => !ids.includes(id))
    .map(({ id, title }): Choice => [id, `${title} (${id})`]);
  return (
    <div class="toolbar side">
      <span class="muted">{label}</span>
      {ids.map((id) => (
        <Chip
          key={id}
          title={id}
          label={titleOf(id, library)}
          onRemove={() => onChange(ids.filter((other) => other !== id))}
        />
      ))}
      <Select
        label={label}
        value=""
        choices={[["", ids.length > 0 ? "Add a run…" : "Choose…"], ...unused]}
        onChange={(id) => onChange([...ids, id])}
      />
    </div>
  );
}

/** The first run decides which app is guessed. */
function AppSelect({ first, params, setParams }: PageProps & { first: string }) {
  const recording = useResource<Recording>(apiUrl(recordingPath(first))).value;
  if (!recording || (recording.candidates.length < 2 && !params.has("app"))) return null;
  const guess = recording.guessed_app;
  const choices: Choice[] = [
    ["", guess ? `${guess.name} (guessed)` : "The whole recording"],
    [SYSTEM, "Whole system"],
    ...recording.candidates.map(({ selector, name }): Choice => [selector, name]),
  ];
  return (
    <Select
      label="App"
      choices={choices}
      value={params.has("system") ? SYSTEM : (params.get("app") ?? "")}
      onChange={(app) => setParams(app === SYSTEM ? { app: "", system: "1" } : { app, system: "" })}
    />
  );
}

interface ResultProps extends PageProps {
  result: Comparison;
}

export function ViewSwitch({ result, params, setParams }: ResultProps) {
  if (!result.profile?.measures.length) return null;
  const value = params.get("view") === "flame" ? "flame" : "";
  return (
    <Segmented
      label="View"
      choices={SHOWN}
      value={value}
      onChange={(view) => setParams({ view })}
    />
  );
}

export function ComparisonResult({ result, ...props }: ResultProps) {
  const { warnings, profile, sections } = result;
  return (
    <>
      <Notices lines={warnings} />
      {profile?.measures.length && props.params.get("view") === "flame" ? (
        <ProfileView data={profile} {...props} />
      ) : (
        <Sections sections={sections} />
      )}
    </>
  );
}

export function ComparePage({ params, setParams }: PageProps) {
  const library = useResource<Listed[]>(apiUrl("recordings"));
  const [before = "", after = "", app, system, per = ""] = [
    "before",
    "after",
    "app",
    "system",
    "per",
  ].map((name) => params.get(name) ?? "");
  const url =
    before && after ? apiUrl("comparison", { before, after, app, system, per }) : undefined;
  const comparison = useResource<Comparison>(url);
  const change = (changes: ParamChanges) => setParams({ ...changes, zoom: "" });
  const side = (name: string, label: string, ids: string) => (
    <Side
      label={label}
      ids={ids ? ids.split(",") : []}
      library={library.value ?? []}
      onChange={(next) => change({ [name]: next.join(",") })}
    />
  );
  return (
    <div class="page">
      <div class="toolbar">
        <h1>Compare</h1>
        <span class="spacer" />
        {before && (
          <AppSelect first={before.split(",")[0] ?? ""} params={params} setParams={change} />
        )}
        <Select
          label="Per"
          choices={BASES}
          value={per}
          onChange={(next) => change({ per: next })}
        />
        <button type="button" onClick={() => change({ before: after, after: before })}>
          Swap sides
        </button>
        {comparison.value && <ViewSwitch result={comparison.value} {...{ params, setParams }} />}
      </div>
      {side("before", "Before", before)}
      {side("after", "After", after)}
      {url ? (
        <Loaded resource={comparison} what="Comparing">
          {(result) => <ComparisonResult {...{ result, params, setParams }} />}
        </Loaded>
      ) : (
        <Loaded resource={library} what="Reading the library">
          {({ length }) => (
            <Empty title={length < 2 ? "A comparison needs two recordings" : "Choose recordings"}>
              Record the same steps before and after a change. Several runs a side tell a change
              from noise.
            </Empty>
          )}
        </Loaded>
      )}
    </div>
  );
}
