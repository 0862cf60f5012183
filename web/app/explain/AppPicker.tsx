import { Select } from "../../shared/controls";
import type { ViewProps } from "../recording";

/** Chooses among the processes that draw. `current` may be another, which Sonde has guessed. */
export function AppPicker({ recording, setParams, current }: ViewProps & { current: string }) {
  // A process without a name is chosen by its pid.
  const value = current.replace(/^process (?=\d+$)/, "");
  const apps = [...new Set([value, ...recording.apps])].sort();
  if (apps.length < 2) return <span class="muted">{current}</span>;
  return (
    <Select
      label="App"
      choices={apps.map((app) => [app, /^\d+$/.test(app) ? `Process ${app}` : app])}
      value={value}
      onChange={(app) => setParams({ app, frame: "" })}
    />
  );
}
