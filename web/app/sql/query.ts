/** The latest query of a recording. It goes on running while another view is on show. */
import { apiUrl, messageOf, request } from "../../shared/api";
import { Kept } from "../../shared/kept";

export const PAGE_ROWS = 5000;
const SESSION_KEY = "sonde.sql.session";

/** Cells are text, since JavaScript's numbers cannot hold every 64-bit integer. */
export interface Page {
  columns: { name: string; numeric: boolean }[];
  rows: (string | null)[][];
  offset: number;
  /** Whether rows follow these. */
  more: boolean;
  elapsed_ns: number;
}

export interface Outcome {
  /** What this is the outcome of. */
  sql: string;
  running?: boolean;
  page?: Page;
  error?: string;
}

/**
 * Names this tab's session on the server, in which a table made by one query stays for the next.
 * The name is in storage only between two loads, so a duplicated tab does not inherit it.
 */
function takeSession(): string {
  const name = sessionStorage.getItem(SESSION_KEY) ?? crypto.randomUUID();
  sessionStorage.removeItem(SESSION_KEY);
  addEventListener("pagehide", () => sessionStorage.setItem(SESSION_KEY, name));
  addEventListener("pageshow", () => sessionStorage.removeItem(SESSION_KEY));
  return name;
}

const session = takeSession();

/** Whether running it again, without being asked to, could change the session's tables. */
export function mayWrite(sql: string): boolean {
  const code = sql.replace(/'[^']*'|--.*|\/\*[\s\S]*?\*\//g, " ");
  return /\b(create|drop|alter|insert|update|delete|replace\s+into)\b/i.test(code);
}

export class Query {
  readonly outcome = new Kept<Outcome>({ sql: "" });
  readonly csvUrl: string;
  /** The server cancels a query whose request is dropped. */
  private control: AbortController | undefined;

  /** `writer` names the session in which tables were made, so that their loss can be explained. */
  constructor(
    private readonly base: string,
    private readonly writer: Kept<string>,
  ) {
    this.csvUrl = apiUrl(`${base}/query/csv`, { session });
  }

  run(sql: string): void {
    this.fetchPage(sql, undefined, { method: "POST", body: sql });
  }

  turnTo(offset: number): void {
    this.fetchPage(this.outcome.value.sql, offset, {});
  }

  cancel(): void {
    this.stopWith({ sql: this.outcome.value.sql, error: "The query was cancelled." });
  }

  /** Leaves `sql` without a result. */
  clear(sql: string): void {
    this.stopWith({ sql });
  }

  private stopWith(outcome: Outcome): void {
    this.control?.abort();
    this.outcome.set(outcome);
  }

  private async fetchPage(sql: string, offset: number | undefined, init: RequestInit) {
    this.stopWith({ sql, running: true });
    this.control = new AbortController();
    const { signal } = this.control;
    const made_tables = this.writer.value === session ? 1 : undefined;
    const url = apiUrl(`${this.base}/query`, { session, offset, made_tables });
    const result = await request<Page>(url, { ...init, signal }).then(
      (page) => ({ page }),
      (error) => ({ error: messageOf(error) }),
    );
    if (signal.aborted) return;
    if (mayWrite(sql)) this.writer.set(session);
    this.outcome.set({ sql, ...result });
  }
}
