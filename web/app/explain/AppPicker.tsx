import { type Choice, Select } from "../../shared/controls";
import type { ParamChanges } from "../../shared/hooks";
import type { App, ViewProps } from "../recording";

const REASONS: Record<string, string> = {
  busiest: "it was the busiest",
  drew: "it drew frames",
  focused: "it had the focus",
  touched: "it got the touches",
  launched: "it was launched",
  recorded: "it was the recorder's target",
};

interface Props extends ViewProps {
  apps: App[];
  /** What else changes in the address with the app. */
  alsoSets: ParamChanges;
}

/** Until the user has picked an app, it says why Sonde took this one. */
export function AppPicker({ recording, params, setParams, apps, alsoSets }: Props) {
  const guess = params.has("app") ? undefined : recording.guessed_app;
  const value = params.get("app") ?? guess?.selector ?? "";
  const choices = apps.map(({ selector, name }): Choice => [selector, name]);
  if (!apps.some(({ selector }) => selector === value)) {
    choices.unshift([value, guess?.name ?? (value || "The whole recording")]);
  }
  if (value === "" && apps.length < 2) return null;
  return (
    <span class="app-choice">
      <Select
        label="App"
        {...{ choices, value }}
        onChange={(app) => setParams({ ...alsoSets, app })}
      />
      {guess && <span class="muted">Guessed: {REASONS[guess.reason] ?? guess.reason}</span>}
    </span>
  );
}
