import type { SetParams } from "../shared/hooks";
import type { Workspace } from "./workspace";

/** A row of the library. */
export interface Listed {
  id: string;
  /** Its name, or else what was recorded. */
  title: string;
  kind: string | null;
  kind_title: string;
  target: string | null;
  device: string | null;
  state: "complete" | "unfinished" | "damaged" | "newer";
  duration_ns: number | null;
  /** As RFC 3339. */
  created: string;
  bytes: number;
  /** False for the file named on the command line, which is never changed. */
  in_library: boolean;
  /** A recorder is still writing it, in this process or another. */
  is_being_made: boolean;
}

/** One of the recordings of an archive, or a typical run of a benchmark. */
export interface Part {
  id: string;
  title: string;
  is_default: boolean;
}

export interface App {
  name: string;
  /** What an `app` parameter takes. */
  selector: string;
}

/** A recording that has been read. */
export interface Recording extends Listed {
  format: string;
  /** The timestamp that the timeline counts from. */
  origin: number;
  /** The same as text, since a number here holds only 53 bits. */
  exact_origin: string;
  duration: number;
  /** The views that have something to show. */
  views: string[];
  /** Whether a profile or a log of the same moment could be added to it. */
  takes_companions: boolean;
  /** The other programs that can be offered: "perfetto", "instruments", "folder". */
  opens_in: string[];
  /** The processes that draw. */
  apps: string[];
  /** What is measured unless the user picks an app, and why. Absent if that is the whole. */
  guessed_app?: App & { reason: string };
  /** Every process that could be picked, most likely first. */
  candidates: App[];
  warnings: string[];
}

export interface PageProps {
  params: URLSearchParams;
  setParams: SetParams;
}

export interface ViewProps extends PageProps {
  recording: Recording;
  /** The recording's path in the API. */
  base: string;
  workspace: Workspace;
}

export function address(params: Record<string, string>): string {
  return `#${new URLSearchParams(params)}`;
}

export function recordingPath(id: string): string {
  return `recordings/${encodeURIComponent(id)}`;
}

/** An id without its #PART, and without each +ID that is added to it. */
export function ownerOf(id: string): string {
  return id.split(/[#+]/)[0] ?? id;
}

export function entryAddress({ id, kind }: Listed): string {
  return address(kind === "bench" ? { page: "bench", set: ownerOf(id) } : { recording: id });
}
