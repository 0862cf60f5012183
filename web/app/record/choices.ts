/** What can be recorded where. */
import type { Choice } from "../../shared/controls";

export type Platform = "android" | "simulator" | "host";

export interface Device {
  id: string;
  platform: Platform;
  name: string;
  /** Empty if it can be recorded. */
  problem: string;
}

export const KINDS: Record<Platform, Choice[]> = {
  android: [
    ["trace", "System trace"],
    ["cpu", "CPU profile"],
    ["heap", "Native heap"],
    ["java-heap", "Java heap"],
  ],
  host: [
    ["cpu", "CPU profile"],
    ["trace", "System trace"],
    ["heap", "Native heap"],
  ],
  simulator: [["instruments", "Time Profiler"]],
};

export const PRESETS: Record<Platform, Choice[]> = {
  android: [
    ["frames", "Frames"],
    ["startup", "Start-up"],
    ["cpu", "CPU"],
    ["memory", "Memory"],
    ["power", "Power"],
    ["custom", "Custom config"],
  ],
  host: [
    ["cpu", "CPU"],
    ["memory", "Memory"],
  ],
  simulator: [],
};

export const PURPOSES: Record<string, string> = {
  trace: "What every thread did and waited for, with the app's own markers.",
  cpu: "Which functions the time goes to.",
  heap: "Which functions allocate memory and keep it, from now on.",
  "java-heap": "Which objects are alive, and what holds them.",
  instruments: "Which functions the time goes to, recorded by Instruments.",
};
