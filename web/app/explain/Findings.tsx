/** What `sonde explain` says of a recording. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { apiUrl, useResource } from "../../shared/api";
import { Facts, Prose } from "../../shared/controls";
import { Loaded } from "../../shared/Loaded";
import { type Section, SectionBody } from "../../shared/Sections";
import { plural } from "../../shared/units";
import type { ViewProps } from "../recording";
import { BudgetBar, FindingDetails, FindingLinks } from "./Budget";
import type { Explanation, Finding, Question } from "./data";

const LIST = new Intl.ListFormat("en-GB");

/** Background to the findings. Its content is not loaded until it is opened. */
function Aside({ title, children }: { title: string; children: ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <details class="aside" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary class="muted">{title}</summary>
      {open && <div class="aside-body">{children}</div>}
    </details>
  );
}

/** The causes that the recording could not show, so that no finding is not taken for no problem. */
function Untested({ questions }: { questions: Question[] }) {
  const count = plural(questions.length, "question");
  return (
    <Aside title={`Not tested: ${count} that this recording cannot answer`}>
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
    </Aside>
  );
}

function Cards({ findings, recording }: ViewProps & { findings: Finding[] }) {
  return (
    <>
      {findings.map((finding, index) => (
        <details key={index} open={index === 0}>
          <summary>
            <h3>{finding.title}</h3>
            <BudgetBar budget={finding.budget} />
            <FindingLinks recording={recording} finding={finding} />
          </summary>
          <FindingDetails finding={finding} />
        </details>
      ))}
    </>
  );
}

function Launches(props: ViewProps) {
  const query = { app: props.params.get("app") ?? undefined, launches: 1 };
  const launches = useResource<Explanation>(apiUrl(`${props.base}/findings`, query));
  return (
    <Loaded resource={launches} what="Accounting for the launches">
      {({ findings }) => <Cards {...props} findings={findings} />}
    </Loaded>
  );
}

function CpuUse({ base, params }: ViewProps) {
  const app = params.get("app") ?? undefined;
  const overview = useResource<Section[]>(apiUrl(`${base}/overview`, { app }));
  return (
    <Loaded resource={overview} what="Adding up">
      {(sections) => (
        <div class="sections">
          <SectionBody items={sections.find(({ key }) => key === "cpu")?.items ?? []} />
        </div>
      )}
    </Loaded>
  );
}

export function Findings({ findings, tested = [], overview, ...props }: Explanation & ViewProps) {
  if (!overview) return null;
  const { launches = [], notes = [], failure } = overview.app ?? {};
  return (
    <section class="findings" aria-label="Findings">
      <div class="toolbar">
        <h2>Findings</h2>
        {findings.length === 0 &&
          (tested.length > 0 ? (
            <p>
              <span class="good">Nothing found</span>{" "}
              <span class="muted">in what could be tested: {LIST.format(tested)}</span>
            </p>
          ) : (
            <span class="muted">Nothing could be tested</span>
          ))}
      </div>
      {failure && <p class="bad">This is not a whole run: {failure}.</p>}
      {notes.map((note) => (
        <p key={note} class="muted">
          <Prose text={note} />
        </p>
      ))}
      <Cards {...props} findings={findings} />
      {launches.length > 0 && (
        <Aside title={`Every launch, slow or not (${launches.length})`}>
          <Launches {...props} />
        </Aside>
      )}
      {overview.cpu && (
        <Aside title="Where the app's CPU time went">
          <CpuUse {...props} />
        </Aside>
      )}
      {overview.untested && <Untested {...overview.untested} />}
    </section>
  );
}
