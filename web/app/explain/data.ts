/** What `sonde explain --format json` writes (docs/explain.md), as far as the page shows it. */
import { address, type Recording } from "../recording";
import { spanText } from "../timeline/data";
import { windowAround } from "../timeline/viewport";

export interface Culprit {
  dur_ns: number;
  ts: number;
  utid: number | null;
  text: string;
}

export interface BudgetLine {
  cause: string;
  label: string;
  dur_ns: number;
  excess_ns: number | null;
  culprits: Culprit[];
}

export interface Finding {
  kind: string;
  title: string;
  ts: number;
  dur: number;
  utid: number | null;
  total_ns: number;
  inferred: boolean;
  budget: BudgetLine[];
  phases: { name: string; dur_ns: number }[];
  functions: { name: string; samples: number }[];
  frames: { id: number }[];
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
  selection?: Finding;
  /** Absent if the recording holds nothing that can be explained. */
  overview?: { app?: { name?: string }; untested?: { questions: Question[] } };
}

/** The timeline, with a stretch of one thread selected. */
export function timelineLink(recording: Recording, { ts, dur, utid }: Finding): string {
  const start = ts - recording.origin;
  return address({
    recording: recording.id,
    view: "timeline",
    window: spanText(windowAround(start, dur)),
    range: spanText({ start, end: start + Math.max(dur, 1) }),
    ...(utid === null ? {} : { thread: String(utid) }),
  });
}
