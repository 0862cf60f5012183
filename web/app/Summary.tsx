import { apiUrl, useResource } from "../shared/api";
import { Facts, Segmented } from "../shared/controls";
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

function Findings({ findings, tested, overview, ...props }: Explanation & ViewProps) {
  if (!overview) return null;
  return (
    <section class="findings" aria-label="Findings">
      <div class="toolbar">
        <h2>Findings</h2>
        {findings.length === 0 &&
          (tested?.length ? (
            <span class="good">Nothing found</span>
          ) : (
            <span class="muted">Nothing could be tested</span>
          ))}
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
  return (
    <div class="page">
      {(app || recording.candidates.length > 1) && (
        <div class="toolbar">
          <AppPicker {...props} apps={recording.candidates} alsoSets={{ figures: "app" }} />
          <span class="spacer" />
          {app && (
            <>
              <span class="muted">Figures of</span>
              <Segmented
                label="Figures"
                choices={SCOPES}
                value={scope}
                onChange={(figures) => setParams({ figures })}
              />
            </>
          )}
        </div>
      )}
      <Loaded resource={explanation} what="Looking for causes">
        {(found) => <Findings {...props} {...found} />}
      </Loaded>
      <Loaded resource={summary} what="Summarising">
        {(sections) => <Sections sections={sections} />}
      </Loaded>
    </div>
  );
}
