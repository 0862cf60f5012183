/** The web app of `sonde ui`. */
import { render } from "preact";
import { useRef } from "preact/hooks";
import "../shared/theme.css";
import { useAction } from "../shared/api";
import { Facts } from "../shared/controls";
import { useAddress, useHotkeys } from "../shared/hooks";
import { unstored, useKept } from "../shared/kept";
import { ErrorNotice, Loading } from "../shared/Loaded";
import { BenchPage } from "./Bench";
import { ComparePage } from "./Compare";
import { useDrop } from "./importing";
import { LibraryPage } from "./Library";
import { RecordingPage } from "./RecordingPage";
import { RecorderNotice } from "./record/Progress";
import { RecordPage } from "./record/Record";
import { useIsRecording } from "./record/recorder";
import { address } from "./recording";
import "./app.css";
import "./explain/explain.css";

const PAGES = [
  ["", "Recordings", "l"],
  ["record", "Record", "r"],
  ["compare", "Compare", "c"],
] as const;

const KEYS = [
  ["L  R  C", "Recordings, Record, Compare"],
  ["1 to 6", "The views of a recording"],
  ["/", "Search"],
  ["Esc", "Clear the zoom, search or selection"],
  ["W  S  A  D", "Timeline: zoom and pan"],
  ["F", "Timeline: zoom to the selection, or show all"],
  ["M", "Timeline: mark the selection, or the moment under the pointer"],
  ["Arrows, Enter", "Flame graph: move and zoom"],
  ["Ctrl+Enter", "SQL: run the selection, or everything"],
] as const;

const NO_ROOM =
  "The browser has no room for your latest changes, so a reload would undo them. " +
  "Remove a track that you added to make room.";

function StorageNotice() {
  const [waiting] = useKept(unstored);
  return <ErrorNotice error={waiting.length > 0 ? NO_ROOM : undefined} />;
}

function App() {
  const [params, setParams] = useAddress();
  const isRecording = useIsRecording();
  const importing = useAction();
  const dragging = useDrop(importing);
  const keys = useRef<HTMLDivElement>(null);
  const id = params.get("recording");
  const page = id ? undefined : (params.get("page") ?? "");
  useHotkeys((key) => {
    const target = PAGES.find(([, , letter]) => letter === key);
    if (target) location.hash = address(target[0] ? { page: target[0] } : {});
    if (key === "?") keys.current?.togglePopover();
    return target !== undefined || key === "?";
  });

  const props = { params, setParams };
  const content = () => {
    if (importing.busy) return <Loading what="Importing" />;
    if (id) return <RecordingPage key={id} id={id} {...props} />;
    if (page === "record") return <RecordPage />;
    if (page === "compare") return <ComparePage {...props} />;
    if (page === "bench") return <BenchPage {...props} />;
    return <LibraryPage {...props} importing={importing} />;
  };
  return (
    <>
      <header class="top-bar">
        <b>Sonde</b>
        <nav aria-label="Pages">
          {PAGES.map(([name, label]) => (
            <a key={name} href={address(name ? { page: name } : {})} aria-current={name === page}>
              {name === "record" && isRecording ? "● Recording" : label}
            </a>
          ))}
        </nav>
        <span class="spacer" />
        <button type="button" class="plain muted" popovertarget="keys">
          Keys (?)
        </button>
      </header>
      <main>
        <ErrorNotice error={importing.error} />
        <StorageNotice />
        {page !== "record" && <RecorderNotice shown={id} />}
        {content()}
      </main>
      <div ref={keys} id="keys" popover="auto">
        <Facts facts={KEYS} />
      </div>
      {dragging && <div class="drop">Drop to add to the library</div>}
    </>
  );
}

document.body.replaceChildren();
render(<App />, document.body);
