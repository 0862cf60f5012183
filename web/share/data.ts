/** What src/analysis/share writes into the page. Times are in nanoseconds. */
import type { Finding } from "../app/explain/data";
import type { ProfileData } from "../flame/data";
import type { Section } from "../shared/Sections";

/** From the start of the sketch. It may reach outside. */
export interface Stretch {
  start: number;
  duration: number;
}

/** A slice with its name, or a count of slices too short to tell apart. */
export interface Box extends Stretch {
  depth: number;
  name?: string | null;
  count?: number;
}

/** The percentage of each equal step that the thread spent so. The rest is sleep. */
export type States = Record<"running" | "runnable" | "blocked", number[]>;

export interface Lane {
  name: string;
  states?: States;
  slices: Box[];
}

export interface SketchData {
  /** The moment's ends, as `--start` and `--end` take them. */
  from: string;
  to: string;
  duration: number;
  moment: Stretch;
  threads: Lane[];
}

export interface RecordingFindings {
  label: string | null;
  headline: string;
  left_out: number;
  findings: { finding: Finding; sketch: SketchData | null }[];
}

export interface PageData {
  title: string;
  warnings: string[];
  sections: (Section & { folded: boolean })[];
  recordings: RecordingFindings[];
  profile?: ProfileData;
}
