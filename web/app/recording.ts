import type { SetParams } from "../shared/hooks";

/** A row of the library. */
export interface Listed {
  id: string;
  name: string;
  kind: string;
  target: string;
  device: string;
  state: "complete" | "unfinished" | "damaged";
  /** Nanoseconds; zero if unknown. */
  duration: number;
  /** Seconds since 1970. */
  created: number;
  size: number;
  /** False for the file named on the command line, which is never changed. */
  in_library: boolean;
}

/** A recording that has been read. */
export interface Recording extends Listed {
  format: string;
  /** The timestamp that the timeline counts from. */
  origin: number;
  /** The views that have something to show. */
  views: string[];
  /** The other programs that can be offered: "perfetto", "instruments", "folder". */
  opens_in: string[];
  /** The processes that draw. */
  apps: string[];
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
}

export function address(params: Record<string, string>): string {
  return `#${new URLSearchParams(params)}`;
}

export function recordingPath(id: string): string {
  return `recordings/${encodeURIComponent(id)}`;
}
