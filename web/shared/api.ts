/** Requests to the server that served the page. Paths are relative, which carries the token. */
import { useCallback, useEffect, useState } from "preact/hooks";

export type Query = Record<string, string | number | undefined>;

export function apiUrl(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return `api/${path}${search.size > 0 ? `?${search}` : ""}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function send(url: string, init?: RequestInit): Promise<Response> {
  return fetch(url, init).catch((cause) => {
    throw new Error("Sonde does not answer. Start it again and open the address it prints.", {
      cause,
    });
  });
}

async function readReply<T>(response: Response): Promise<T> {
  const body = await response.json().catch(() => ({ error: `HTTP status ${response.status}` }));
  if (!response.ok || typeof body?.error === "string") throw new Error(body.error);
  return body;
}

/** Throws an Error that holds the server's explanation. */
export async function request<T>(url: string, init?: RequestInit): Promise<T> {
  return readReply(await send(url, init));
}

/** Throws as `request` does, but reads nothing of a good reply. */
export async function checkReply(url: string): Promise<void> {
  const response = await send(url);
  await (response.ok ? response.body?.cancel() : readReply(response));
}

export interface Resource<T> {
  value?: T;
  error?: string;
  reload: () => void;
}

/** Loads whenever `key` changes, unless it is undefined. During a reload, the last answer stays. */
export function useLoaded<T>(
  key: string | undefined,
  load: (signal: AbortSignal) => Promise<T>,
): Resource<T> {
  const [state, setState] = useState<{ key: string; value?: T; error?: string }>();
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    if (key === undefined) return;
    const control = new AbortController();
    load(control.signal).then(
      (value) => control.signal.aborted || setState({ key, value }),
      (error) => control.signal.aborted || setState({ key, error: messageOf(error) }),
    );
    return () => control.abort();
  }, [key, attempt]);
  const reload = useCallback(() => setAttempt((count) => count + 1), []);
  return state && state.key === key ? { ...state, reload } : { reload };
}

/** The answer to a GET of `url`. */
export function useResource<T>(url: string | undefined): Resource<T> {
  return useLoaded(url, (signal) => request<T>(url ?? "", { signal }));
}

export interface Action {
  busy: boolean;
  error: string;
  run: (work: () => Promise<unknown>) => Promise<void>;
}

/** The progress and failure of something that the user asked for. */
export function useAction(): Action {
  const [state, setState] = useState({ busy: false, error: "" });
  const run = useCallback(async (work: () => Promise<unknown>) => {
    setState({ busy: true, error: "" });
    const error = await work().then(() => "", messageOf);
    setState({ busy: false, error });
  }, []);
  return { ...state, run };
}
