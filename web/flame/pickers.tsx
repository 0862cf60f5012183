/** The controls that choose what a graph shows. */
import { Segmented, Select } from "../shared/controls";
import { formatShare } from "../shared/units";
import {
  functionName,
  type Measure,
  type ProfileData,
  type ThreadWeight,
  threadScope,
} from "./data";
import { shorterNames } from "./names";
import { ancestry, type CallNode } from "./tree";

const MOST_SEGMENTS = 4;
const LAST_CRUMBS = 4;

interface MeasureProps {
  measures: Measure[];
  value: string;
  onChange: (name: string) => void;
}

export function MeasurePicker({ measures, value, onChange }: MeasureProps) {
  if (measures.length < 2) return null;
  const Picker = measures.length > MOST_SEGMENTS ? Select : Segmented<string>;
  const choices = measures.map(({ name, label }) => [name, label] as const);
  return <Picker label="Measure" choices={choices} value={value} onChange={onChange} />;
}

interface ScopeProps {
  threads: ThreadWeight[];
  value: string;
  onChange: (scope: string) => void;
}

export function ScopePicker({ threads, value, onChange }: ScopeProps) {
  const sum = (some: ThreadWeight[]) => some.reduce((total, { weight }) => total + weight, 0);
  const whole = sum(threads);
  const processes = new Map<number, ThreadWeight[]>();
  for (const entry of threads) {
    const members = processes.get(entry.thread.pid) ?? [];
    processes.set(entry.thread.pid, members);
    members.push(entry);
  }
  return (
    <select
      aria-label="Process or thread"
      value={value}
      onChange={(event) => onChange(event.currentTarget.value)}
    >
      <option value="">All threads</option>
      {[...processes]
        .sort(([, a], [, b]) => sum(b) - sum(a))
        .map(([pid, members]) => (
          <optgroup key={pid} label={`${members[0]?.thread.process} ${pid}`}>
            <option value={`p${pid}`}>
              All of {members[0]?.thread.process} · {formatShare(sum(members), whole)}
            </option>
            {members.map(({ index, thread, weight }) => (
              <option key={index} value={threadScope(thread)}>
                {thread.name} {thread.tid || ""} · {formatShare(weight, whole)}
              </option>
            ))}
          </optgroup>
        ))}
    </select>
  );
}

interface CrumbProps {
  data: ProfileData;
  zoom: CallNode;
  onZoom: (node: CallNode) => void;
}

/** The way from the root to the zoomed box; the middle of a long way is left out. */
export function Breadcrumbs({ data, zoom, onZoom }: CrumbProps) {
  const gap = zoom.depth - LAST_CRUMBS;
  const crumbs = ancestry(zoom).filter(({ depth }) => depth === 0 || depth >= gap);
  return (
    <nav class="crumbs" aria-label="Zoom">
      {crumbs.map((node) => {
        const name = functionName(data, node.fn);
        return (
          <button
            key={node.depth}
            type="button"
            class="plain"
            title={name}
            aria-current={node === zoom}
            onClick={() => onZoom(node)}
          >
            <span class="clip">
              {node.depth === gap && gap > 1 ? "…" : shorterNames(name).at(-1)}
            </span>
          </button>
        );
      })}
      {zoom.depth === 0 && <span class="muted">Click a box to zoom in, Esc to come back</span>}
    </nav>
  );
}
