/** The trend API's answers (docs/trend-server.md), from the server or from the page itself. */
import { apiUrl, type Query, request } from "../shared/api";

export interface Series {
  id: number;
  name: string;
  labels: string;
  run_count: number;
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
  unit: "" | "ns" | "bytes" | "count" | "share";
  per: string;
  watched: boolean;
  higher_is_better: boolean;
}

/** One value for each run; null where the run lacks the figure. */
export interface Track extends Figure {
  values: (number | null)[];
}

export interface History extends Series {
  runs: Run[];
  figures: Track[];
}

export interface Move extends Figure {
  before: number | null;
  after: number | null;
  relative: number | null;
}

export interface Change {
  status: "regression" | "accepted" | "recovered" | "improvement";
  note: string;
  from: Run;
  to: Run;
  figures: Move[];
  explained_by: Move[];
}

export interface Check extends Series {
  verdict: "worse" | "better" | "unchanged" | "too little data";
  changes: Change[];
}

export interface Stacks {
  measure: string;
  unit: Figure["unit"];
  functions: string[];
  origins: number[];
  nodes: [parent: number, fn: number, weight: number][];
}

const TOKEN_KEY = "sonde-trend-token";
const isSnapshot = document.getElementById("series") !== null;

export function rememberToken(token: string): void {
  localStorage.setItem(TOKEN_KEY, token.trim());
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
