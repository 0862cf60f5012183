/** What `sonde explain --format json` writes (docs/explain.md), as far as the page shows it. */
import type { Recording } from "../recording";
import { spanLink } from "../timeline/links";

export interface Culprit {
  duration_ns: number;
  ts: number;
  utid: number | null;
  text: string;
}

export interface BudgetLine {
  cause: string;
  label: string;
  duration_ns: number;
  excess_ns: number | null;
  culprits: Culprit[];
}

export interface Finding {
  kind: string;
  cause: string | null;
  title: string;
  ts: number;
  duration_ns: number;
  utid: number | null;
  total_ns: number;
  is_inferred: boolean;
  budget: BudgetLine[];
  phases: { name: string; duration_ns: number }[];
  functions: { name: string; samples: number }[];
  frames: { id: number }[];
  leak?: {
    path: { class: string; field: string | null; should_be_alive: string; note: string | null }[];
  };
  notes: string[];
  evidence: string | null;
  next_step: string | null;
}

/** What a recording cannot answer, and what to record so that the next one can. */
export interface Question {
  question: string;
  data_source: string;
  settings: string | null;
}

export interface Explanation {
  findings: Finding[];
  /** The kinds of fault that the recording could show. */
  tested?: string[];
  selection?: Finding;
  /** Absent if the recording holds nothing that can be explained. */
  overview?: {
    app?: { launches?: unknown[]; notes?: string[]; failure?: string | null };
    cpu?: unknown;
    untested?: { questions: Question[] };
  };
}

/** The timeline, with a stretch of one thread selected. */
export function timelineLink(recording: Recording, { ts, duration_ns, utid }: Finding): string {
  const start = ts - recording.origin;
  return spanLink(recording, { start, end: start + duration_ns }, { thread: utid?.toString() });
}
