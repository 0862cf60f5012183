import { apiUrl, useResource } from "../shared/api";
import { Loaded } from "../shared/Loaded";
import { type Section, Sections } from "../shared/Sections";
import type { ViewProps } from "./recording";

export function SummaryView({ recording, base }: ViewProps) {
  const summary = useResource<Section[]>(apiUrl(`${base}/summary`));
  return (
    <div class="page">
      {recording.warnings.length > 0 && <p class="notice">{recording.warnings.join("\n")}</p>}
      <Loaded resource={summary} what="Summarising">
        {(sections) => <Sections sections={sections} />}
      </Loaded>
    </div>
  );
}
