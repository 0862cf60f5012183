import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { apiUrl, type Query, useResource } from "../../shared/api";
import { type Choice, Segmented, Select } from "../../shared/controls";
import { ErrorNotice, Loaded } from "../../shared/Loaded";
import type { PageProps } from "../recording";
import type { Recorder, Status } from "./recorder";

type Platform = "android" | "simulator" | "host";

interface Device {
  id: string;
  platform: Platform;
  name: string;
  problem: string;
}

const KINDS: Record<Platform, Choice[]> = {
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

const PRESETS: Record<Platform, Choice[]> = {
  android: [
    ["frames", "Frames"],
    ["startup", "Start-up"],
    ["cpu", "CPU"],
    ["memory", "Memory"],
    ["custom", "Custom config"],
  ],
  host: [
    ["cpu", "CPU"],
    ["memory", "Memory"],
  ],
  simulator: [],
};

const PURPOSES: Record<string, string> = {
  trace: "What every thread did and waited for, with the app's own markers.",
  cpu: "Which functions the time goes to.",
  heap: "Which functions allocate memory and keep it, from now on.",
  "java-heap": "Which objects are alive, and what holds them.",
  instruments: "Which functions the time goes to, recorded by Instruments.",
};

function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: string;
  children: ComponentChildren;
}) {
  return (
    <div class="field">
      <span>{label}</span>
      <div class="toolbar">{children}</div>
      {hint && <small class="muted">{hint}</small>}
    </div>
  );
}

function Progress({ status, stop }: { status: Status; stop: () => void }) {
  const { step, done, total, stopping, warnings } = status;
  return (
    <div class="form">
      <output>{step || (stopping ? "Finishing" : "Starting")}…</output>
      {total > 0 ? <progress value={done} max={total} /> : <progress key="endless" />}
      {warnings && <p class="notice">{warnings}</p>}
      <div class="toolbar">
        <button type="button" class="primary" disabled={stopping} onClick={stop}>
          Stop and keep
        </button>
      </div>
    </div>
  );
}

function pick(choices: Choice[], wanted: string | null): string {
  return (choices.find(([value]) => value === wanted) ?? choices[0])?.[0] ?? "";
}

interface FormProps extends PageProps {
  device: Device;
  recorder: Recorder;
  children: ComponentChildren;
}

/** The address holds the choices, so that Back leads to the same recording again. */
function Form({ device, recorder, params, setParams, children }: FormProps) {
  const { platform } = device;
  const apps = useResource<string[]>(apiUrl(`devices/${encodeURIComponent(device.id)}/apps`));
  // A link must not be able to fill in a command to run, so that stays out of the address.
  const [command, setCommand] = useState(sessionStorage.getItem("sonde.command") ?? "");
  const [config, setConfig] = useState(sessionStorage.getItem("sonde.config") ?? "");
  const kind = pick(KINDS[platform], params.get("kind"));
  const preset = kind === "trace" ? pick(PRESETS[platform], params.get("preset")) : "";
  const duration = params.get("duration") ?? (kind === "java-heap" ? "" : "10s");
  const takesPid = platform === "host" && kind === "cpu" && command === "";

  const text = (
    name: string,
    label: string,
    placeholder: string,
    value = params.get(name) ?? "",
  ) => (
    <input
      aria-label={label}
      list={name === "app" || name === "process" ? "apps" : undefined}
      spellcheck={false}
      {...{ placeholder, value }}
      onInput={(event) => setParams({ [name]: event.currentTarget.value || " " }, "replace")}
    />
  );
  const check = (name: string, label: string) => (
    <label>
      <input
        type="checkbox"
        checked={params.has(name)}
        onChange={(event) =>
          setParams({ [name]: event.currentTarget.checked ? "1" : "" }, "replace")
        }
      />
      {label}
    </label>
  );
  const given = (name: string) => params.get(name)?.trim();

  const submit = (event: Event) => {
    event.preventDefault();
    sessionStorage.setItem("sonde.command", command);
    sessionStorage.setItem("sonde.config", config);
    const target: Query =
      platform === "host"
        ? { command, pid: takesPid ? given("process")?.split(/\s/)[0] : "" }
        : {
            app: given("app"),
            launch: given("launch"),
            off_cpu: kind === "cpu" ? given("off_cpu") : "",
          };
    const presets = preset === "custom" ? "" : preset;
    const every = kind === "heap" ? given("every") : "";
    recorder.start(
      { device: device.id, kind, presets, duration, every, name: given("name"), ...target },
      preset === "custom" ? config : "",
    );
  };

  return (
    <form class="form" onSubmit={submit}>
      {children}
      <Field label="Kind" hint={PURPOSES[kind]}>
        <Segmented
          label="Kind"
          choices={KINDS[platform]}
          value={kind}
          onChange={(next) => setParams({ kind: next }, "replace")}
        />
      </Field>
      {preset && (
        <Field label="Preset">
          <Segmented
            label="Preset"
            choices={PRESETS[platform]}
            value={preset}
            onChange={(next) => setParams({ preset: next }, "replace")}
          />
          {preset === "custom" && (
            <textarea
              aria-label="Config"
              required
              rows={10}
              spellcheck={false}
              placeholder="A Perfetto TraceConfig, as text"
              value={config}
              onInput={(event) => setConfig(event.currentTarget.value)}
            />
          )}
        </Field>
      )}
      {platform === "host" ? (
        <Field label="Command" hint="Run by sh in the folder where Sonde was started.">
          <input
            aria-label="Command"
            spellcheck={false}
            required={kind === "heap"}
            placeholder={kind === "heap" ? "./my-program" : "None: record what is running"}
            value={command}
            onInput={(event) => setCommand(event.currentTarget.value)}
          />
        </Field>
      ) : (
        <Field label="App" hint={apps.error}>
          {text(
            "app",
            "App",
            kind.endsWith("heap") ? "com.example.app" : "None: the whole system",
            given("app"),
          )}
          {check("launch", "Restart it")}
          {kind === "cpu" && check("off_cpu", "Waiting too")}
        </Field>
      )}
      {takesPid && (
        <Field label="Process">
          {text("process", "Process", "None: the whole system", params.get("process")?.trimStart())}
        </Field>
      )}
      <datalist id="apps">
        {apps.value?.map((app) => (
          <option key={app} value={app} />
        ))}
      </datalist>
      <Field label="Duration">
        {text(
          "duration",
          "Duration",
          kind === "java-heap" ? "One dump" : "Until stopped",
          duration.trimStart(),
        )}
      </Field>
      {kind === "heap" && (
        <Field label="Dump every">
          {text("every", "Dump every", "Only at the end", given("every"))}
        </Field>
      )}
      <Field label="Name">
        {text("name", "Name", "Optional", params.get("name")?.trimStart())}
      </Field>
      <ErrorNotice error={recorder.error} />
      <Field label="">
        <button type="submit" class="primary">
          Start recording
        </button>
      </Field>
    </form>
  );
}

export function RecordPage({ recorder, ...props }: PageProps & { recorder: Recorder }) {
  const found = useResource<{ devices: Device[]; notes: string[] }>(apiUrl("devices"));
  const { params, setParams } = props;
  return (
    <div class="page narrow">
      <h1>Record</h1>
      {recorder.status?.state === "running" ? (
        <Progress status={recorder.status} stop={recorder.stop} />
      ) : (
        <Loaded resource={found} what="Looking for devices">
          {({ devices, notes }) => {
            const usable = devices.filter(({ problem }) => problem === "");
            const device = usable.find(({ id }) => id === params.get("device")) ?? usable[0];
            const problems = devices.flatMap(({ name, problem }) =>
              problem ? [`${name} is ${problem}; \`sonde doctor\` says what to do.`] : [],
            );
            return (
              device && (
                <Form {...props} {...{ device, recorder }}>
                  <Field label="Device" hint={[...notes, ...problems].join("\n")}>
                    <Select
                      label="Device"
                      choices={usable.map(({ id, name }) => [id, name])}
                      value={device.id}
                      onChange={(id) => setParams({ device: id }, "replace")}
                    />
                    <button type="button" class="plain link" onClick={found.reload}>
                      Look again
                    </button>
                  </Field>
                </Form>
              )
            );
          }}
        </Loaded>
      )}
    </div>
  );
}
