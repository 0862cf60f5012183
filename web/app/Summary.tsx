import { apiUrl, useResource } from "../shared/api";
import { Segmented } from "../shared/controls";
import { Loaded } from "../shared/Loaded";
import { type Section, Sections } from "../shared/Sections";
import { AppPicker } from "./explain/AppPicker";
import type { Explanation } from "./explain/data";
import { Findings } from "./explain/Findings";
import type { ViewProps } from "./recording";

const SCOPES = [
  ["", "Whole system"],
  ["app", "The app"],
] as const;

export function SummaryView(props: ViewProps) {
  const { recording, base, params, setParams } = props;
  const picked = params.get("app") ?? undefined;
  const app = picked ?? recording.guessed_app?.selector;
  const scope = params.has("figures") ? "app" : "";
  const summary = useResource<Section[]>(apiUrl(`${base}/summary`, { app: scope && app }));
  const explanation = useResource<Explanation>(apiUrl(`${base}/findings`, { app: picked }));
  // A file that is still being written would be reported as damaged.
  const applies = ({ key }: Section) => key !== "health" || !recording.is_being_made;
  return (
    <div class="page">
      {(app || recording.candidates.length > 1) && (
        <div class="toolbar">
          <AppPicker {...props} apps={recording.candidates} alsoSets={{ figures: "app" }} />
          <span class="spacer" />
          {app && (
            <span class="toolbar">
              <span class="muted">Figures of</span>
              <Segmented
                label="Figures"
                choices={SCOPES}
                value={scope}
                onChange={(figures) => setParams({ figures })}
              />
            </span>
          )}
        </div>
      )}
      <Loaded resource={explanation} what="Looking for causes">
        {(found) => <Findings {...props} {...found} />}
      </Loaded>
      <Loaded resource={summary} what="Summarising">
        {(sections) => <Sections sections={sections.filter(applies)} />}
      </Loaded>
    </div>
  );
}
