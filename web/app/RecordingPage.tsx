/** One recording: its tabs, its buttons and the view that is on show. */
import type { FunctionComponent } from "preact";
import { useEffect } from "preact/hooks";
import { apiUrl, request, useAction, useResource } from "../shared/api";
import { Select } from "../shared/controls";
import { useHotkeys } from "../shared/hooks";
import { useKept } from "../shared/kept";
import { ErrorNotice, Loaded, Notices } from "../shared/Loaded";
import { ClassesView } from "./Classes";
import { Companions } from "./Companions";
import { FramesView } from "./explain/Frames";
import { FlameView } from "./Flame";
import { useIsRecording } from "./record/recorder";
import {
  address,
  entryAddress,
  type PageProps,
  type Part,
  type Recording,
  recordingPath,
  type ViewProps,
} from "./recording";
import { SummaryView } from "./Summary";
import { SqlView } from "./sql/Sql";
import { TimelineView } from "./timeline/Timeline";
import { workspaceOf } from "./workspace";

const VIEWS: Record<string, [label: string, View: FunctionComponent<ViewProps>]> = {
  summary: ["Summary", SummaryView],
  timeline: ["Timeline", TimelineView],
  frames: ["Frames", FramesView],
  flame: ["Flame graph", FlameView],
  classes: ["Java classes", ClassesView],
  sql: ["SQL", SqlView],
};

const PROGRAMS: Record<string, string> = {
  perfetto: "Open in Perfetto UI",
  instruments: "Open in Instruments",
  folder: "Show in folder",
};

async function openIn(base: string, program: string): Promise<void> {
  const { url } = await request<{ url?: string }>(apiUrl(`${base}/open/${program}`), {
    method: "POST",
  });
  if (url) window.open(url, "_blank", "noopener");
}

const VIEWS_OF_AN_APP = ["summary", "frames"];

/** A tab leads back to where its view was left, unless another app has been picked since. */
function noteAddress({ recording, workspace: { addresses }, params }: ViewProps, current: string) {
  if (addresses.value[current] === `#${params}`) return;
  const noted = { ...addresses.value, [current]: `#${params}` };
  const app = params.get("app");
  for (const view of VIEWS_OF_AN_APP.includes(current) ? VIEWS_OF_AN_APP : []) {
    if (app !== null && new URLSearchParams(noted[view]?.slice(1)).get("app") !== app)
      noted[view] = address({ recording: recording.id, view, app });
  }
  addresses.set(noted);
}

function Views(props: ViewProps) {
  const { recording, base, workspace, params } = props;
  const views = recording.views.filter((name) => Object.hasOwn(VIEWS, name));
  const current = views.find((name) => name === params.get("view")) ?? "summary";
  const View = VIEWS[current]?.[1] ?? SummaryView;
  const opening = useAction();
  const [hidesWarnings, setHidesWarnings] = useKept(workspace.hidesWarnings);

  noteAddress(props, current);
  const link = (view: string) =>
    workspace.addresses.value[view] ?? address({ recording: recording.id, view });
  useHotkeys((key) => {
    const view = views[Number(key) - 1];
    if (view) location.hash = link(view);
    return view !== undefined;
  });
  useEffect(() => {
    document.title = `${recording.title} · Sonde`;
    return () => {
      document.title = "Sonde";
    };
  }, [recording.title]);

  return (
    <>
      <div class="recording-bar">
        <h1 class="clip" title={`${recording.title} · ${recording.format}`}>
          {recording.title}
        </h1>
        <nav class="tabs" aria-label="Views">
          {views.map((view, index) => (
            <a
              key={view}
              href={link(view)}
              title={`Key ${index + 1}`}
              aria-current={view === current}
            >
              {VIEWS[view]?.[0]}
            </a>
          ))}
        </nav>
        <span class="spacer" />
        {recording.kind === "bench" && <a href={entryAddress(recording)}>All runs</a>}
        <a href={address({ page: "compare", after: recording.id })}>Compare with…</a>
        {recording.opens_in.map((program) => (
          <button
            key={program}
            type="button"
            class="plain link"
            onClick={() => opening.run(() => openIn(base, program))}
          >
            {PROGRAMS[program]}
          </button>
        ))}
      </div>
      <ErrorNotice error={opening.error} />
      {(current === "summary" || !hidesWarnings) && (
        <Notices
          lines={recording.warnings}
          onDismiss={current === "summary" ? undefined : () => setHidesWarnings(true)}
        />
      )}
      {current === "summary" && <Companions recording={recording} />}
      <View key={current} {...props} />
    </>
  );
}

function PartPicker({ id, parts }: { id: string; parts: Part[] }) {
  return (
    <div class="toolbar parts">
      <span class="muted">On show</span>
      <Select
        label="Part"
        value={id}
        choices={parts.map((part) => [part.id, part.title])}
        onChange={(recording) => {
          location.hash = address({ recording });
        }}
      />
    </div>
  );
}

function OpenedPart({ id, ...props }: PageProps & { id: string }) {
  const base = recordingPath(id);
  const resource = useResource<Recording>(apiUrl(base));
  const isRecording = useIsRecording();
  const mayHaveEnded = resource.value?.state === "unfinished" && !isRecording;
  useEffect(() => {
    if (mayHaveEnded) resource.reload();
  }, [mayHaveEnded]);
  return (
    <Loaded resource={resource} what="Reading the recording">
      {(recording) => (
        <Views
          key={recording.state}
          {...props}
          {...{ recording, base }}
          workspace={workspaceOf(base)}
        />
      )}
    </Loaded>
  );
}

export function RecordingPage({ id, ...props }: PageProps & { id: string }) {
  const listing = useResource<Part[]>(apiUrl(`${recordingPath(id)}/parts`));
  return (
    <Loaded resource={listing} what="Reading the recording">
      {(parts) => {
        if (parts.length < 2) return <OpenedPart {...props} id={id} />;
        const shown = /[#+]/.test(id) ? id : (parts.find((part) => part.is_default)?.id ?? id);
        return (
          <>
            <PartPicker id={shown.split("+")[0] ?? shown} parts={parts} />
            <OpenedPart {...props} id={shown} />
          </>
        );
      }}
    </Loaded>
  );
}
