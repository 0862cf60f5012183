import { apiUrl, useResource } from "../shared/api";
import { Facts } from "../shared/controls";
import { Loaded } from "../shared/Loaded";
import { type Section, Sections } from "../shared/Sections";
import { plural } from "../shared/units";
import { AppPicker } from "./explain/AppPicker";
import { BudgetBar, FindingDetails, FindingLinks } from "./explain/Budget";
import type { Explanation, Question } from "./explain/data";
import type { ViewProps } from "./recording";

/** The causes that the recording could not show, so that no finding is not taken for no problem. */
function Untested({ questions }: { questions: Question[] }) {
  return (
    <details class="untested">
      <summary class="muted">
        Not tested: {plural(questions.length, "question")} that this recording cannot answer
      </summary>
      <div class="finding-details">
        <Facts
          facts={questions.map(({ question, data_source, settings }) => [
            question,
            <span key={question}>
              Record {data_source}{" "}
              {settings && (
                <>
                  with <code>{settings}</code>
                </>
              )}
            </span>,
          ])}
        />
      </div>
    </details>
  );
}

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
      {overview.untested && <Untested {...overview.untested} />}
    </section>
  );
}

export function SummaryView(props: ViewProps) {
  const { base, params } = props;
  const summary = useResource<Section[]>(apiUrl(`${base}/summary`));
  const explanation = useResource<Explanation>(
    apiUrl(`${base}/findings`, { app: params.get("app") ?? undefined }),
  );
  return (
    <div class="page">
      <Loaded resource={explanation} what="Looking for causes">
        {(found) => <Findings {...props} {...found} />}
      </Loaded>
      <Loaded resource={summary} what="Summarising">
        {(sections) => <Sections sections={sections} />}
      </Loaded>
    </div>
  );
}
