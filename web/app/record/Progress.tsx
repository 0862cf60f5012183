/** How the recording is going, on the Record page and on every other. */
import { Notices } from "../../shared/Loaded";
import { address } from "../recording";
import { dismissRecording, type Status, stopRecording, useRecorderStatus } from "./recorder";
import "./record.css";

function Step({ step, stopping }: Status) {
  // Recorders word their steps for a terminal.
  const text = stopping ? "Finishing" : step.replace(" (Ctrl-C ends)", "") || "Starting";
  return <output>{text}…</output>;
}

function StopButton({ stopping }: Status) {
  return (
    <button type="button" class="primary" disabled={stopping} onClick={stopRecording}>
      Stop and keep
    </button>
  );
}

export function Progress() {
  const status = useRecorderStatus();
  if (!status) return null;
  const { done, total, warnings } = status;
  return (
    <div class="form">
      <Step {...status} />
      {total > 0 ? <progress value={done} max={total} /> : <progress key="endless" />}
      <Notices lines={warnings} />
      <div class="toolbar">
        <StopButton {...status} />
      </div>
    </div>
  );
}

/** For any page but Record. `shown` is the id of the recording that the page shows. */
export function RecorderNotice({ shown }: { shown: string | null }) {
  const status = useRecorderStatus();
  if (!status || status.state === "idle") return null;
  if (status.state === "running") {
    return (
      <div class="notice recorder">
        <Step {...status} />
        <StopButton {...status} />
      </div>
    );
  }
  const failed = status.state === "failed";
  if (!failed && status.result === shown) return <Notices lines={status.warnings} />;
  return (
    <div class={`notice recorder${failed ? " error" : ""}`} role={failed ? "alert" : "status"}>
      {failed ? (
        <span>The recording failed: {status.failure}</span>
      ) : (
        <span>
          The recording is finished. <a href={address({ recording: status.result })}>Open it</a>
          {status.warnings.map((warning) => `\n${warning}`)}
        </span>
      )}
      <button type="button" class="plain link" onClick={dismissRecording}>
        Dismiss
      </button>
    </div>
  );
}
