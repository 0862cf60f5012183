import { useCallback, useEffect, useState } from "preact/hooks";
import { apiUrl, messageOf, type Query, request } from "../../shared/api";
import { address } from "../recording";

const POLL_MS = 200;

export interface Status {
  state: "idle" | "running" | "done" | "failed";
  stopping: boolean;
  step: string;
  done: number;
  /** Zero if unknown. */
  total: number;
  warnings: string[];
  /** The id of the new recording. */
  result: string;
  failure: string;
}

export type Recorder = ReturnType<typeof useRecorder>;

/** The server's one recorder. A recording that this page saw running is opened when it ends. */
export function useRecorder() {
  const [status, setStatus] = useState<Status>();
  const [error, setError] = useState("");
  const send = useCallback(async (url: string, init?: RequestInit) => {
    try {
      const next = await request<Status>(url, init);
      setStatus(next);
      setError(next.failure);
      if (next.state === "done") location.hash = address({ recording: next.result });
    } catch (cause) {
      setStatus(undefined);
      setError(messageOf(cause));
    }
  }, []);

  useEffect(() => {
    const adopt = (found: Status) => found.state === "running" && setStatus(found);
    // Whichever view is on show reports a server that does not answer.
    request<Status>(apiUrl("recorder")).then(adopt, () => {});
  }, []);
  useEffect(() => {
    if (status?.state !== "running") return;
    const timer = setTimeout(() => send(apiUrl("recorder")), POLL_MS);
    return () => clearTimeout(timer);
  }, [status, send]);

  return {
    status,
    error,
    start: (wanted: Query, config: string) =>
      send(apiUrl("recorder", wanted), { method: "POST", body: config }),
    stop: () => send(apiUrl("recorder/stop"), { method: "POST" }),
  };
}
