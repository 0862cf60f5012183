/** A set of runs from `sonde bench`. */
import { apiUrl, useResource } from "../shared/api";
import { Loaded } from "../shared/Loaded";
import { plural } from "../shared/units";
import { type Comparison, ComparisonResult, ViewSwitch } from "./Compare";
import { address, type PageProps, recordingPath } from "./recording";

interface RunSet extends Comparison {
  title: string;
  sides: { id: string; label: string; runs: number; has_recording: boolean }[];
}

export function BenchPage(props: PageProps) {
  const set = useResource<RunSet>(apiUrl(`${recordingPath(props.params.get("set") ?? "")}/runs`));
  return (
    <div class="page">
      <Loaded resource={set} what="Measuring the runs">
        {(result) => (
          <>
            <div class="toolbar">
              <h1>{result.title}</h1>
              <span class="spacer" />
              <ViewSwitch {...props} result={result} />
            </div>
            {result.sides.map(({ id, label, runs, has_recording }, index) => (
              <div key={id} class="toolbar side">
                {result.sides.length > 1 && <span class="muted">{index ? "After" : "Before"}</span>}
                <p>
                  {plural(runs, "run")} of <code>{label}</code>
                </p>
                {has_recording && <a href={address({ recording: id })}>Open a typical run</a>}
                <a href={address({ page: "compare", after: id })}>Compare with…</a>
              </div>
            ))}
            <ComparisonResult {...props} result={result} />
          </>
        )}
      </Loaded>
    </div>
  );
}
