import { apiUrl, useResource } from "../../shared/api";
import { Select } from "../../shared/controls";
import { Loaded, Notices } from "../../shared/Loaded";
import type { PageProps } from "../recording";
import type { Device } from "./choices";
import { Field, Form } from "./Form";
import type { Recorder, Status } from "./recorder";

function Progress({ status, stop }: { status: Status; stop: () => void }) {
  const { step, done, total, stopping, warnings } = status;
  return (
    <div class="form">
      <output>{step || (stopping ? "Finishing" : "Starting")}…</output>
      {total > 0 ? <progress value={done} max={total} /> : <progress key="endless" />}
      <Notices lines={warnings} />
      <div class="toolbar">
        <button type="button" class="primary" disabled={stopping} onClick={stop}>
          Stop and keep
        </button>
      </div>
    </div>
  );
}

export function RecordPage({ recorder, params, setParams }: PageProps & { recorder: Recorder }) {
  const found = useResource<{ devices: Device[]; notes: string[] }>(apiUrl("devices"));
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
                <Form {...{ device, recorder }}>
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
