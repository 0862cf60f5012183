/**
 * The server's one recorder. Its status changes five times a second, so it is kept here and not
 * in the app: only the components that show it are drawn again.
 */
import { useLayoutEffect, useState } from "preact/hooks";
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

/** A tab learns only of the recordings that it started, or saw running. */
let status: Status | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;
let latestRequest = 0;
const listeners = new Set<() => void>();
const otherTabs = new BroadcastChannel("sonde.recorder");

function failedWith(cause: unknown): Status {
  const blank = { stopping: false, step: "", done: 0, total: 0, warnings: [], result: "" };
  return { ...blank, state: "failed", failure: messageOf(cause) };
}

function publish(next: Status | undefined): void {
  status = next;
  clearTimeout(timer);
  if (next?.state === "running") timer = setTimeout(() => send(apiUrl("recorder")), POLL_MS);
  for (const listener of listeners) listener();
  const isWatching = new URLSearchParams(location.hash.slice(1)).get("page") === "record";
  if (next?.state === "done" && isWatching) location.hash = address({ recording: next.result });
}

async function send(url: string, init?: RequestInit): Promise<void> {
  const number = ++latestRequest;
  const next = await request<Status>(url, init).catch(failedWith);
  if (number === latestRequest) publish(next);
}

/** Follows a recording that was started elsewhere. */
async function lookForRecording(): Promise<void> {
  // Whichever view is on show reports a server that does not answer.
  const found = await request<Status>(apiUrl("recorder")).catch(() => undefined);
  if (found?.state === "running" && status?.state !== "running") publish(found);
}

otherTabs.onmessage = lookForRecording;
addEventListener("focus", lookForRecording);
lookForRecording();

export async function startRecording(wanted: Query, config: string): Promise<void> {
  publish(undefined);
  await send(apiUrl("recorder", wanted), { method: "POST", body: config });
  if (status?.state === "failed") await lookForRecording();
  else otherTabs.postMessage("started");
}

export function stopRecording(): Promise<void> {
  return send(apiUrl("recorder/stop"), { method: "POST" });
}

/** Forgets a recording that has ended. */
export function dismissRecording(): void {
  publish(undefined);
}

function useRecorder<T>(select: (status: Status | undefined) => T): T {
  const [value, setValue] = useState(() => select(status));
  useLayoutEffect(() => {
    const update = () => setValue(() => select(status));
    update();
    listeners.add(update);
    return () => listeners.delete(update);
  }, []);
  return value;
}

export function useRecorderStatus(): Status | undefined {
  return useRecorder((current) => current);
}

export function useIsRecording(): boolean {
  return useRecorder((current) => current?.state === "running");
}
