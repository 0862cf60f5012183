import { apiUrl, useResource } from "../../shared/api";
import { Select } from "../../shared/controls";
import { Kept, useKept } from "../../shared/kept";
import { Loaded } from "../../shared/Loaded";
import type { Device } from "./choices";
import { Field, Form } from "./Form";
import { Progress } from "./Progress";
import { useIsRecording } from "./recorder";

const chosenDevice = new Kept("", "sonde.record.device");

export function RecordPage() {
  const [chosen, choose] = useKept(chosenDevice);
  const isRecording = useIsRecording();
  const found = useResource<{ devices: Device[]; notes: string[] }>(apiUrl("devices"));
  return (
    <div class="page narrow">
      <h1>Record</h1>
      {isRecording ? (
        <Progress />
      ) : (
        <Loaded resource={found} what="Looking for devices">
          {({ devices, notes }) => {
            const usable = devices.filter(({ problem }) => problem === "");
            const device = usable.find(({ id }) => id === chosen) ?? usable[0];
            const problems = devices.flatMap(({ name, problem }) =>
              problem ? [`${name} is ${problem}; \`sonde doctor\` says what to do.`] : [],
            );
            return (
              device && (
                <Form device={device}>
                  <Field label="Device" hint={[...notes, ...problems].join("\n")}>
                    <Select
                      label="Device"
                      choices={usable.map(({ id, name }) => [id, name])}
                      value={device.id}
                      onChange={choose}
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
