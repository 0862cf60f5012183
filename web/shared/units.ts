/** Figures as people read them: three significant digits and a real unit. */

export type Unit = "ns" | "bytes" | "count";

type Scale = readonly (readonly [size: number, suffix: string])[];

const SCALES: Record<Unit, Scale> = {
  ns: [
    [1, " ns"],
    [1e3, " µs"],
    [1e6, " ms"],
    [1e9, " s"],
  ],
  bytes: [
    [1, " B"],
    [2 ** 10, " KiB"],
    [2 ** 20, " MiB"],
    [2 ** 30, " GiB"],
    [2 ** 40, " TiB"],
  ],
  count: [
    [1, ""],
    [1e6, " M"],
    [1e9, " G"],
    [1e12, " T"],
  ],
};

const MINUS = "−";
const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export function formatInteger(value: number): string {
  return WHOLE.format(value);
}

function threeDigits(value: number): string {
  if (value >= 99.95) return formatInteger(value);
  return value.toFixed(value >= 9.995 ? 1 : 2);
}

export function formatValue(value: number, unit: Unit): string {
  if (value < 0) return MINUS + formatValue(-value, unit);
  if (value === 0) return "0";
  // A value that would round up to the next unit is shown in it.
  const [size, suffix] = SCALES[unit].findLast(([from]) => value >= from * 0.9995) ?? [1, ""];
  const whole = size === 1 && Number.isInteger(value);
  return (whole ? formatInteger(value) : threeDigits(value / size)) + suffix;
}

const PREFIXES = ["µ", "m", "", "k", "M", "G"];

/** With the prefix that suits its size, as "1.80 GHz". */
export function formatMetric(value: number, symbol: string): string {
  if (value < 0) return MINUS + formatMetric(-value, symbol);
  if (value === 0) return `0 ${symbol}`;
  const size = (index: number) => 1000 ** (index - PREFIXES.indexOf(""));
  const index = Math.max(
    0,
    PREFIXES.findLastIndex((_, i) => value >= size(i) * 0.9995),
  );
  return `${threeDigits(value / size(index))} ${PREFIXES[index]}${symbol}`;
}

export function isElectric(unit: string): boolean {
  return ["J", "W", "Ah"].includes(unit);
}

export function formatDuration(ns: number): string {
  return formatValue(ns, "ns");
}

export function formatChange(value: number, unit: Unit): string {
  return (value > 0 ? "+" : "") + formatValue(value, unit);
}

export function formatShare(part: number, whole: number): string {
  if (whole === 0 || part === 0) return "0%";
  const percent = (100 * part) / whole;
  if (percent < 0) return MINUS + formatShare(Math.abs(part), Math.abs(whole));
  return percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

export function plural(count: number, noun: string): string {
  return `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** The round step (1, 2 or 5 times a power of ten) that is at least `least`. */
export function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
