/** Adds a profile or a log of the same moment to a trace, as `--with` does. */
import { apiUrl, request, useAction, useResource } from "../shared/api";
import { Select } from "../shared/controls";
import { ErrorNotice } from "../shared/Loaded";
import { address, type Listed, ownerOf, type Recording, recordingPath } from "./recording";

/** The kinds of entry that may hold samples or a log, and say which clock they used. */
const KINDS = ["cpu", "file", "perf", "simpleperf_proto", "android_logcat"];

export function Companions({ recording }: { recording: Recording }) {
  const library = useResource<Listed[]>(apiUrl("recordings"));
  const adding = useAction();
  const [trace = "", ...added] = recording.id.split("+");
  const used = [trace, ...added].map(ownerOf);
  const others = (library.value ?? []).filter(
    ({ id, kind }) =>
      recording.takes_companions && KINDS.includes(kind ?? "") && !used.includes(ownerOf(id)),
  );
  if (others.length === 0 && added.length === 0) return null;

  // Read first, so that a refusal leaves the trace on show.
  const add = async (other: string) => {
    const id = `${recording.id}+${other}`;
    await request(apiUrl(recordingPath(id)));
    location.hash = address({ recording: id });
  };
  return (
    <>
      <div class="toolbar parts">
        <span class="muted">Of the same moment</span>
        {others.length > 0 && (
          <Select
            label="Add a profile or a log"
            value=""
            choices={[
              ["", adding.busy ? "Adding…" : "Add a profile or a log…"],
              ...others.map(
                ({ id, title, kind_title }) => [id, `${title} (${kind_title})`] as const,
              ),
            ]}
            onChange={(other) => adding.run(() => add(other))}
          />
        )}
        {added.length > 0 && <a href={address({ recording: trace })}>Show the trace alone</a>}
      </div>
      <ErrorNotice error={adding.error} />
    </>
  );
}
