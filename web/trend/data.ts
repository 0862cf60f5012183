/** The trend API's answers (docs/trend-server.md), from the server or from the page itself. */
import { apiUrl, type Query, request } from "../shared/api";

export interface Series {
  id: number;
  name: string;
  labels: string;
  run_count: number;
  scope: "app" | "system" | "recording" | "unknown" | "none";
  app: string;
}

export interface Run {
  run: number;
  commit: string;
  time: string;
  has_stacks: boolean;
}

export interface Figure {
  id: number;
  kind: string;
  name: string;
  measure: string;
  unit: "" | "ns" | "bytes" | "count" | "share" | "J" | "W" | "Ah";
  per: string;
  watched: boolean;
  /** Both are false if nothing says which way is better. */
  higher_is_better: boolean;
  lower_is_better: boolean;
}

/** One value for each run; null where the run lacks the figure. */
export interface Track extends Figure {
  values: (number | null)[];
  /** The runs before this one may have stored only a part of what its name now covers. */
  comparable_from: number;
}

/** By run: the most that a figure of this sort can be if the run lacks it, or null if unknown. */
export interface Cut extends Pick<Figure, "kind" | "measure" | "per"> {
  bounds: (number | null)[];
}

export interface History extends Series {
  runs: Run[];
  figures: Track[];
  cuts: Cut[];
}

export interface Move extends Figure {
  before: number | null;
  after: number | null;
  change: number | null;
  relative: number | null;
  /** The most that the side that is null can have been. */
  bound?: number;
}

export interface Change {
  status:
    | "regression"
    | "missing"
    | "changed"
    | "unconfirmed"
    | "accepted"
    | "recovered"
    | "improvement";
  note: string;
  from: Run;
  to: Run;
  /** It is a drift over many commits, of which `to` is only the middle. */
  gradual?: boolean;
  figures: Move[];
  explained_by: Move[];
}

export interface Check extends Series {
  verdict:
    | "worse"
    | "incomplete"
    | "changed"
    | "unconfirmed"
    | "better"
    | "unchanged"
    | "too little data";
  changes: Change[];
}

export interface Stacks {
  measure: string;
  unit: Figure["unit"];
  per: string;
  functions: string[];
  origins: number[];
  nodes: [parent: number, fn: number, weight: number][];
  /** By function. Absent if the run kept only a part of its tree, and not these. */
  self?: number[];
  total?: number[];
  /** Whether a function that is not listed had no weight. */
  complete: boolean;
}

const TOKEN_KEY = "sonde-trend-token";
export const isSnapshot = document.getElementById("series") !== null;

export function rememberToken(token: string): void {
  localStorage.setItem(TOKEN_KEY, token.trim());
}

export function forgetToken(): void {
  localStorage.removeItem(TOKEN_KEY);
}

export function hasToken(): boolean {
  return !isSnapshot && Boolean(localStorage.getItem(TOKEN_KEY));
}

function embedded(id: string) {
  const text = document.getElementById(id)?.textContent;
  if (!text) throw new Error("This file does not hold that run. Write it with a larger --last.");
  return JSON.parse(text);
}

async function ask<T>(operation: string, query: Query): Promise<T> {
  if (isSnapshot) return embedded(operation === "stacks" ? `stacks-${query.run}` : operation);
  const token = localStorage.getItem(TOKEN_KEY);
  const headers: HeadersInit = token ? { Authorization: `Bearer ${token}` } : {};
  return request(apiUrl(`v1/${operation}`, query), { headers });
}

export async function loadSeries(): Promise<Series[]> {
  return (await ask<{ series: Series[] }>("series", {})).series;
}

/** A snapshot answers with every series, and every figure. */
async function askOfSeries<T extends Series>(operation: string, id: number, query: Query) {
  const { series } = await ask<{ series: T[] }>(operation, { series_id: id, ...query });
  const found = series.find((each) => each.id === id);
  if (!found) throw new Error("There is no such series.");
  return found;
}

export function loadCheck(id: number): Promise<Check> {
  return askOfSeries("check", id, {});
}

export function loadHistory(id: number, query: Query): Promise<History> {
  return askOfSeries("history", id, query);
}

export async function loadStacks(run: number): Promise<Stacks> {
  return (await ask<{ stacks: Stacks }>("stacks", { run })).stacks;
}
