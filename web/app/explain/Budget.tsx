import { Prose, Swatch } from "../../shared/controls";
import { SectionBody } from "../../shared/Sections";
import { formatChange, formatDuration, formatShare, plural } from "../../shared/units";
import { address, type Recording } from "../recording";
import { type BudgetLine, type Finding, timelineLink } from "./data";

/** Work is blue and green, waiting for others is warm, and the unknown is grey. */
const HUES: Record<string, number> = {
  work: 214,
  ui_work: 214,
  render_work: 172,
  shader_compilation: 130,
  class_loading: 250,
  slow_core: 62,
  cpu_wait: 45,
  binder: 305,
  lock: 4,
  other_process: 330,
  gc: 278,
  io: 26,
  memory_pressure: 345,
  kernel_wait: 15,
  sleep: 85,
  gpu: 150,
  back_pressure: 192,
  compositor: 52,
};

/** Smaller causes are added into one line, as in the terminal. */
const MINOR_SHARE = 0.03;
const MOST_CULPRITS = 3;

function causeColor(cause: string): string {
  const hue = HUES[cause];
  if (hue === undefined) return "var(--line-strong)";
  return `light-dark(hsl(${hue} 52% 62%), hsl(${hue} 40% 50%))`;
}

export function BudgetBar({ budget }: { budget: BudgetLine[] }) {
  return (
    <span class="budget-bar">
      {budget.map(({ cause, label, duration_ns }) => (
        <span
          key={cause}
          title={`${label}: ${formatDuration(duration_ns)}`}
          style={{ flexGrow: duration_ns, background: causeColor(cause) }}
        />
      ))}
    </span>
  );
}

function BudgetTable({ budget, total_ns, cause: main }: Finding) {
  const isMinor = (line: BudgetLine) =>
    line.cause !== main && line.duration_ns < total_ns * MINOR_SHARE;
  const rest = budget.filter(isMinor).reduce((sum, { duration_ns }) => sum + duration_ns, 0);
  const smaller = {
    cause: "",
    label: "Smaller causes",
    duration_ns: rest,
    excess_ns: null,
    culprits: [],
  };
  const lines = [...budget.filter((line) => !isMinor(line)), ...(rest > 0 ? [smaller] : [])];
  return (
    <table class="budget">
      <tbody>
        {lines.map(({ cause, label, duration_ns, excess_ns, culprits }) => (
          <tr key={cause}>
            <th>
              <Swatch color={causeColor(cause)} />
              {label}
            </th>
            <td>{formatDuration(duration_ns)}</td>
            <td class="muted">{formatShare(duration_ns, total_ns)}</td>
            <td class="bad" title="More than in a typical good frame">
              {(excess_ns ?? 0) > 0 && formatChange(excess_ns ?? 0, "ns")}
            </td>
            <td class="culprits muted">
              {culprits.slice(0, MOST_CULPRITS).map(({ duration_ns: part, text }) => (
                <p key={text}>{`${formatDuration(part)} ${text}`}</p>
              ))}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function LeakPath({ path }: NonNullable<Finding["leak"]>) {
  const columns = [
    { key: "class", label: "Class", unit: "" },
    { key: "field", label: "Holds the next by", unit: "" },
    { key: "alive", label: "Should be alive", unit: "" },
    { key: "note", label: "Note", unit: "" },
  ];
  const rows = path.map((step) => [step.class, step.field, step.should_be_alive, step.note]);
  return <SectionBody items={[{ kind: "table", key: "path", title: null, columns, rows }]} />;
}

/** Where a finding's time went, and what to do about it. */
export function FindingDetails({ finding }: { finding: Finding }) {
  const { phases, functions, notes, next_step, is_inferred, leak } = finding;
  const lines = [
    [
      "Phases",
      phases.map(({ name, duration_ns }) => `${name} ${formatDuration(duration_ns)}`).join(" · "),
    ],
    [
      "Functions",
      functions.map(({ name, samples }) => `${name} (${plural(samples, "sample")})`).join(" · "),
    ],
    ...notes.map((note) => ["", note]),
    ["", is_inferred && !leak ? "This is inferred: the recording lacks what would prove it." : ""],
    ["Next", next_step],
  ];
  return (
    <div class="finding-details">
      {finding.budget.length > 0 && <BudgetTable {...finding} />}
      {leak && <LeakPath {...leak} />}
      {lines.map(
        ([name, text], index) =>
          text && (
            <p key={index}>
              {name && <span class="muted">{name}: </span>}
              <Prose text={text} />
            </p>
          ),
      )}
    </div>
  );
}

export function FindingLinks({ recording, finding }: { recording: Recording; finding: Finding }) {
  const sql = finding.evidence;
  return (
    <>
      {recording.views.includes("timeline") && (
        <a href={timelineLink(recording, finding)}>Show on the timeline</a>
      )}
      {sql && <a href={address({ recording: recording.id, view: "sql", sql })}>Evidence</a>}
    </>
  );
}
