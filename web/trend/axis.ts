/** Where a chart's ticks and labels go. */
import { roundStep } from "../shared/units";
import type { Figure } from "./data";

const TICKS = 5;
/** Of the chart's 11 px text, on the generous side. */
const LETTER_WIDTH = 8;
const LABEL_GAP = 8;

export function ticksOf(values: number[], unit: Figure["unit"]): number[] {
  const least = values.reduce((a, b) => Math.min(a, b));
  const most = values.reduce((a, b) => Math.max(a, b));
  // At least a tenth of the level, so that small noise looks small.
  const range = Math.max(most - least, Math.abs(most) / 10) || 1;
  // Sizes are written in powers of 1,024, so a step must be round in the unit of the highest.
  const scale = unit === "bytes" ? 1024 ** Math.floor(Math.log2(Math.max(most, 1)) / 10) : 1;
  const step = scale * roundStep(range / TICKS / scale);
  const low = (least + most - range) / 2;
  const first = Math.floor((least < 0 ? low : Math.max(low, 0)) / step);
  const last = Math.ceil((least + most + range) / 2 / step);
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

export interface Label {
  x: number;
  text: string;
}

/** Keeps each label, in the order given, that fits beside those kept so far, moved into `width`. */
export function placeLabels<T extends Label>(labels: T[], width: number): T[] {
  const half = ({ text }: Label) => (text.length * LETTER_WIDTH) / 2;
  const placed: T[] = [];
  for (const label of labels) {
    const x = Math.min(Math.max(label.x, half(label)), width - half(label));
    if (placed.every((other) => Math.abs(other.x - x) >= half(other) + half(label) + LABEL_GAP))
      placed.push({ ...label, x });
  }
  return placed;
}
