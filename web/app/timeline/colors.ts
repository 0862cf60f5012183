import { hashText } from "../../shared/canvas";
import type { TrackKind } from "./data";

type Tone = readonly [hue: number, saturation: number, lightness: number];

/** Red is kept for trouble. */
const NAME_HUES = [28, 45, 75, 110, 150, 172, 190, 205, 222, 245, 270, 300];

const GREEN: Tone = [128, 42, 60];
const LIGHT_GREEN: Tone = [85, 55, 74];
const RED: Tone = [5, 82, 66];
const YELLOW: Tone = [48, 92, 64];
const ORANGE: Tone = [28, 92, 66];
const BLUE: Tone = [208, 78, 68];
const GREY: Tone = [220, 8, 78];

/** The colours that Perfetto's users know. */
export const JANK_TONES: Record<string, Tone> = {
  "No Jank": GREEN,
  "Self Jank": RED,
  "Other Jank": YELLOW,
  "Buffer Stuffing": LIGHT_GREEN,
  "SurfaceFlinger Stuffing": LIGHT_GREEN,
  "Non-perceivable Jank": LIGHT_GREEN,
  "Dropped Frame": BLUE,
};

const LOG_TONES: Record<string, Tone> = { Info: GREEN, Warning: YELLOW, Error: RED, Fatal: RED };

function css([hue, saturation, lightness]: Tone, dark: boolean): string {
  return dark
    ? `hsl(${hue} ${saturation * 0.72}% ${hue === YELLOW[0] ? 38 : 22 + lightness * 0.22}%)`
    : `hsl(${hue} ${saturation}% ${lightness}%)`;
}

/** Numbers are left out, so that "doFrame 17" and "doFrame 18" look alike. */
function nameTone(name: string): Tone {
  const hash = hashText(name.replace(/\d+/g, ""));
  return [NAME_HUES[hash % NAME_HUES.length] ?? 0, 52, 70 + ((hash >>> 8) % 3) * 4];
}

function stateTone(state: string): Tone {
  if (state === "Running") return GREEN;
  if (state.startsWith("Runnable")) return LIGHT_GREEN;
  return state.startsWith("Uninterruptible") ? ORANGE : GREY;
}

export function jankColor(tag: string, dark: boolean): string {
  return css(JANK_TONES[tag] ?? GREY, dark);
}

export function nameColor(name: string, dark: boolean): string {
  return css(nameTone(name), dark);
}

export function spanColor(kind: TrackKind, name: string, tag: string, dark: boolean): string {
  switch (kind) {
    case "states":
      return name === "Sleeping" || name === "Idle" ? "transparent" : css(stateTone(name), dark);
    case "expected":
      return css(GREEN, dark);
    case "actual":
      return jankColor(tag, dark);
    case "logs":
      return css(LOG_TONES[tag] ?? GREY, dark);
    case "dumps":
      return css([275, 70, 66], dark);
    case "samples":
      return css(BLUE, dark);
    case "cpu":
      return nameColor(tag, dark);
    default:
      return nameColor(name, dark);
  }
}
