/** Colour says whose code a function is, or in a differential graph how it changed. */
import { hashText } from "../shared/canvas";

/** By origin. */
const ORIGINS = [
  { label: "App", hue: 214, saturation: 82 },
  { label: "Platform managed", hue: 140, saturation: 46 },
  { label: "Native libraries", hue: 30, saturation: 90 },
  { label: "Kernel", hue: 220, saturation: 7 },
] as const;

const SHADES = 4;
const SLOWER_HUE = 5;
const FASTER_HUE = 205;

function shade(hue: number, saturation: number, step: number, dark: boolean): string {
  return dark
    ? `hsl(${hue} ${saturation * 0.62}% ${37 - step * 2}%)`
    : `hsl(${hue} ${saturation}% ${74 + step * 2.2}%)`;
}

/** Neighbours of one origin differ a little in shade, by name. */
export function originColor(origin: number, dark: boolean, name?: string): string {
  const { hue, saturation } = ORIGINS[origin] ?? ORIGINS[3];
  return shade(hue, saturation, name === undefined ? -3 : hashText(name) % SHADES, dark);
}

export function originLabel(origin: number): string {
  return ORIGINS[origin]?.label ?? "";
}

export function neutralColor(dark: boolean): string {
  return dark ? "#2a2e36" : "#e9ecf0";
}

export function foundColor(dark: boolean): string {
  return dark ? "#8f45b3" : "#e0a6f5";
}

/** The colour is at its strongest once the weight has doubled or halved. */
export function changeColor(weight: number, baseline: number, dark: boolean): string {
  const strength = Math.min(1, (2 * Math.abs(weight - baseline)) / Math.max(weight, baseline));
  if (!(strength > 0.04)) return neutralColor(dark);
  const hue = weight > baseline ? SLOWER_HUE : FASTER_HUE;
  return dark
    ? `hsl(${hue} ${15 + 45 * strength}% ${22 + 18 * strength}%)`
    : `hsl(${hue} ${50 + 35 * strength}% ${92 - 22 * strength}%)`;
}
