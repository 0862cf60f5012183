/** How figures are named and written. */
import { formatMetric, formatShare, formatValue, isElectric } from "../shared/units";
import type { Change, Figure, Run, Series } from "./data";

/** The kinds of which a run has many, each a part of a whole. */
const DETAILS = new Map([
  ["function_self", "self"],
  ["function_total", "total"],
  ["thread", "thread"],
  ["rail", "rail"],
  ["wakelock", "wakelock"],
  ["slice_self", "slice, self"],
  ["slice_total", "slice"],
  ["startup_slice", "start-up"],
  ["heap_stack", "unreleased"],
  ["java_class", "class"],
  ["java_path", "path"],
]);

export function isHeadline(figure: Figure): boolean {
  return figure.watched || !DETAILS.has(figure.kind);
}

export function kindOf(figure: Figure): string {
  return [DETAILS.get(figure.kind), figure.measure, figure.per !== "run" && `per ${figure.per}`]
    .filter(Boolean)
    .join(" ");
}

export function amount(figure: Figure, value: number | null | undefined): string {
  if (value === null || value === undefined) return "missing";
  const per = figure.per === "second" ? "/s" : figure.per === "frame" ? "/frame" : "";
  if (figure.unit === "ns" || figure.unit === "bytes") return formatValue(value, figure.unit) + per;
  if (isElectric(figure.unit)) return formatMetric(value, figure.unit) + per;
  if (figure.unit === "share") return formatShare(value, 1);
  if (Math.abs(value) < 1) return `${Number(value.toPrecision(3))}${per}`;
  // A mean of logarithms is inexact even where every run had the same count.
  return formatValue(Number(value.toPrecision(12)), "count") + per;
}

/** For a figure that was too small to be kept. */
export function atMost(figure: Figure, bound: number): string {
  return bound === 0 ? "none" : `≤ ${amount(figure, bound)}`;
}

export function percent(change: number | null): string {
  return change === null ? "" : (change > 0 ? "+" : "") + formatShare(change, 1);
}

export function tone(figure: Figure, change: number | null): string {
  if (!change || figure.higher_is_better === figure.lower_is_better) return "";
  return change > 0 === figure.higher_is_better ? "good" : "bad";
}

export function runName(run: Run): string {
  if (/^[0-9a-f]{40,}$/.test(run.commit)) return run.commit.slice(0, 12);
  return run.commit || run.time.slice(0, 16).replace("T", " ");
}

export function present(values: (number | null)[]): number[] {
  return values.filter((value) => value !== null);
}

/** Whether it fails a check, or may come to. */
export function stands({ status }: Change): boolean {
  return ["regression", "missing", "changed", "unconfirmed"].includes(status);
}

export function scopeOf({ scope, app }: Series): string {
  const others = {
    system: "the whole system",
    recording: "whole recordings",
    unknown: "app not stated",
    none: "",
  };
  return scope === "app" ? app : others[scope];
}
