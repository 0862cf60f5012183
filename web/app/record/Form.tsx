import type { ComponentChildren } from "preact";
import { apiUrl, type Query, useResource } from "../../shared/api";
import { type Choice, Segmented } from "../../shared/controls";
import { Kept, useKept } from "../../shared/kept";
import { ErrorNotice } from "../../shared/Loaded";
import { type Device, KINDS, PRESETS, PURPOSES } from "./choices";
import { startRecording, useRecorderStatus } from "./recorder";

type Values = Record<string, string | undefined>;

interface FieldProps {
  label: string;
  hint?: string;
  children: ComponentChildren;
}

export function Field({ label, hint, children }: FieldProps) {
  return (
    <div class="field">
      <span>{label}</span>
      <div class="toolbar">{children}</div>
      {hint && <small class="muted">{hint}</small>}
    </div>
  );
}

/**
 * The form's values, which last as long as the tab. They stay out of the address, since a link
 * must not be able to fill in a command to run.
 */
const formValues = new Kept<Values>({}, "sonde.record");

function useControls() {
  const [values, setValues] = useKept(formValues);
  const set = (name: string, value: string) => setValues({ ...values, [name]: value });
  const bound = (name: string, label: string) => ({
    "aria-label": label,
    spellcheck: false,
    value: values[name] ?? "",
    onInput: (event: Event) => set(name, (event.currentTarget as HTMLInputElement).value),
  });
  const checkbox = (name: string, label: string) => (
    <label>
      <input
        type="checkbox"
        checked={Boolean(values[name])}
        onChange={(event) => set(name, event.currentTarget.checked ? "1" : "")}
      />
      {label}
    </label>
  );
  return { values, set, bound, checkbox };
}

type Controls = ReturnType<typeof useControls>;

function pick(choices: Choice[], wanted: string | undefined): string {
  return (choices.find(([value]) => value === wanted) ?? choices[0])?.[0] ?? "";
}

/** As on the command line, a command is by default recorded until it exits. */
function durationOf(device: Device, { duration, command }: Values): string {
  return duration ?? (device.platform === "host" && command?.trim() ? "" : "10s");
}

/** The values that apply to this kind of recording on this device. */
function requestOf(device: Device, kind: string, preset: string, values: Values): Query {
  const { name, command, app, user, launch } = values;
  const takesPid = kind === "cpu" && !command;
  return {
    ...{ device: device.id, kind, name },
    ...(device.platform === "host"
      ? {
          command,
          wait_children: command && values.wait_children,
          pid: takesPid ? values.process?.trim().split(/\s/)[0] : "",
        }
      : {
          app,
          user: device.platform === "android" ? app?.trim() && user : "",
          launch: app?.trim() && launch,
          off_cpu: kind === "cpu" ? values.off_cpu : "",
        }),
    preset: preset === "custom" ? "" : preset,
    duration: kind === "java-heap" ? "" : durationOf(device, values),
    every: kind === "heap" ? values.every : "",
  };
}

function Target({
  device,
  kind,
  values,
  bound,
  checkbox,
}: Controls & { device: Device; kind: string }) {
  const apps = useResource<string[]>(apiUrl(`devices/${encodeURIComponent(device.id)}/apps`));
  const required = kind.endsWith("heap");
  const list = (
    <datalist id="apps">
      {apps.value?.map((app) => (
        <option key={app} value={app} />
      ))}
    </datalist>
  );
  if (device.platform !== "host") {
    const placeholder = required ? "com.example.app" : "None: the whole system";
    return (
      <>
        <Field label="App" hint={apps.error}>
          <input {...bound("app", "App")} {...{ placeholder, required }} list="apps" />
          {list}
          {checkbox("launch", "Restart it")}
          {kind === "cpu" && checkbox("off_cpu", "Waiting too")}
        </Field>
        {device.platform === "android" && values.app?.trim() && (
          <Field
            label="User"
            hint="The id of the Android user whose app it is, such as a work profile."
          >
            <input {...bound("user", "User")} placeholder="Whoever runs it" />
          </Field>
        )}
      </>
    );
  }
  const placeholder = required ? "./my-program" : "None: record what is running";
  return (
    <>
      <Field
        label="Command"
        hint="A program and its arguments, run in the folder where Sonde was started."
      >
        <input {...bound("command", "Command")} {...{ placeholder, required }} />
        {checkbox("wait_children", "Wait for its children")}
      </Field>
      {kind === "cpu" && !values.command && (
        <Field label="Process">
          <input
            {...bound("process", "Process")}
            placeholder="None: the whole system"
            list="apps"
          />
          {list}
        </Field>
      )}
    </>
  );
}

interface Props {
  device: Device;
  children: ComponentChildren;
}

export function Form({ device, children }: Props) {
  const failure = useRecorderStatus()?.failure;
  const controls = useControls();
  const { values, set, bound } = controls;
  const [kinds, presets] = [KINDS[device.platform], PRESETS[device.platform]];
  const kind = pick(kinds, values.kind);
  const preset = kind === "trace" ? pick(presets, values.preset) : "";
  const submit = (event: Event) => {
    event.preventDefault();
    const config = preset === "custom" ? (values.config ?? "") : "";
    startRecording(requestOf(device, kind, preset, values), config);
  };
  const text = (name: string, label: string, placeholder: string) => (
    <Field label={label}>
      <input {...bound(name, label)} placeholder={placeholder} />
    </Field>
  );
  return (
    <form class="form" onSubmit={submit}>
      {children}
      <Field label="Kind" hint={PURPOSES[kind]}>
        <Segmented label="Kind" choices={kinds} value={kind} onChange={(to) => set("kind", to)} />
      </Field>
      {preset && (
        <Field label="Preset">
          <Segmented
            label="Preset"
            choices={presets}
            value={preset}
            onChange={(to) => set("preset", to)}
          />
          {preset === "custom" && (
            <textarea
              {...bound("config", "Config")}
              required
              rows={10}
              placeholder="A Perfetto TraceConfig, as text"
            />
          )}
        </Field>
      )}
      <Target {...controls} {...{ device, kind }} />
      {kind !== "java-heap" && (
        <Field label="Duration">
          <input
            {...bound("duration", "Duration")}
            value={durationOf(device, values)}
            placeholder="Until it ends or is stopped"
          />
        </Field>
      )}
      {kind === "heap" && text("every", "Dump every", "Only at the end")}
      {text("name", "Name", "Optional")}
      <ErrorNotice error={failure} />
      <Field label="">
        <button type="submit" class="primary">
          Start recording
        </button>
      </Field>
    </form>
  );
}
