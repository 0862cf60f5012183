import { apiUrl, useResource } from "../shared/api";
import { Loaded } from "../shared/Loaded";
import { type Section, Sections } from "../shared/Sections";
import { AppPicker } from "./explain/AppPicker";
import { BudgetBar, FindingDetails, FindingLinks } from "./explain/Budget";
import type { Explanation } from "./explain/data";
import type { ViewProps } from "./recording";

function Findings({ findings, overview, ...props }: Explanation & ViewProps) {
  if (!overview) return null;
  return (
    <section class="findings" aria-label="Findings">
      <div class="toolbar">
        <h2>Findings</h2>
        <AppPicker {...props} current={overview.app?.name ?? ""} />
        {findings.length === 0 && <span class="good">Nothing found</span>}
      </div>
      {findings.map((finding, index) => (
        <details key={index} open={index === 0}>
          <summary>
            <h3>{finding.title}</h3>
            <BudgetBar budget={finding.budget} />
            <FindingLinks recording={props.recording} finding={finding} />
          </summary>
          <FindingDetails finding={finding} />
        </details>
      ))}
    </section>
  );
}

export function SummaryView(props: ViewProps) {
  const { recording, base, params } = props;
  const summary = useResource<Section[]>(apiUrl(`${base}/summary`));
  const explanation = useResource<Explanation>(
    apiUrl(`${base}/findings`, { app: params.get("app") ?? undefined }),
  );
  return (
    <div class="page">
      {recording.warnings.length > 0 && <p class="notice">{recording.warnings.join("\n")}</p>}
      <Loaded resource={explanation} what="Looking for causes">
        {(found) => <Findings {...props} {...found} />}
      </Loaded>
      <Loaded resource={summary} what="Summarising">
        {(sections) => <Sections sections={sections} />}
      </Loaded>
    </div>
  );
}
