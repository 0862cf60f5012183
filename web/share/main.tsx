/** The self-contained page of `sonde explain -o` and `sonde diff -o`. */
import { render } from "preact";
import "../shared/theme.css";
import "../app/explain/explain.css";
import { BudgetBar, FindingDetails } from "../app/explain/Budget";
import { ProfileView } from "../flame/ProfileView";
import { useAddress } from "../shared/hooks";
import { Notices } from "../shared/Loaded";
import { Sections } from "../shared/Sections";
import { plural } from "../shared/units";
import type { PageData, RecordingFindings } from "./data";
import { Sketch } from "./Sketch";
import "./share.css";

function Findings({ label, headline, findings, left_out }: RecordingFindings) {
  const opened = label === null ? 3 : 1;
  return (
    <section class="findings" aria-label={label ?? "Findings"}>
      {label !== null && (
        <h2>
          {label}: {headline}
        </h2>
      )}
      {findings.map(({ finding, sketch }, index) => (
        <details key={index} open={index < opened}>
          <summary>
            <h3>{finding.title}</h3>
            <BudgetBar budget={finding.budget} />
          </summary>
          <FindingDetails finding={finding} />
          {sketch && <Sketch sketch={sketch} />}
          {finding.evidence && (
            <details class="evidence">
              <summary class="muted">Evidence, as SQL</summary>
              <pre>{finding.evidence}</pre>
            </details>
          )}
        </details>
      ))}
      {label !== null && left_out > 0 && (
        <p class="muted">And {plural(left_out, "smaller finding")}.</p>
      )}
    </section>
  );
}

function Page({ title, warnings, sections, recordings, profile }: PageData) {
  const [params, setParams] = useAddress();
  const verdict = sections.filter(({ key }) => key === "verdict");
  // The document's own sections on findings say less than the cards do.
  const rest = sections.filter(({ key }) => !/^(verdict|selection|finding_\d+)$/.test(key));
  // A comparison's figures are its subject, and a recording's are the background to its findings.
  const isComparison = rest.some(({ key }) => key === "comparison");
  const leading = rest.filter(({ folded }) => isComparison && !folded);
  return (
    <main class="flame-page share">
      <header>
        <h1 class="clip">{title}</h1>
        <span class="muted">Sonde</span>
      </header>
      <Notices lines={warnings} />
      <Sections sections={[...verdict, ...leading]} />
      {recordings.map((recording, index) => (
        <Findings key={index} {...recording} />
      ))}
      {profile && (
        <section class="graph" aria-label="Flame graph">
          <h2>Flame graph</h2>
          <ProfileView data={profile} params={params} setParams={setParams} />
        </section>
      )}
      <Sections sections={rest.filter((section) => !leading.includes(section))} />
    </main>
  );
}

const data: PageData = JSON.parse(document.getElementById("page")?.textContent ?? "");
document.title = `${data.title} · Sonde`;
render(<Page {...data} />, document.body.appendChild(document.createElement("div")));
