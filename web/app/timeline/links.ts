import { address, type Recording } from "../recording";
import { type Span, spanText } from "./data";
import { windowAround } from "./viewport";

/** The ids that SQL knows a thread, a track and what may be a slice by. */
type Owners = Partial<Record<"thread" | "track_id" | "slice", string>>;

/** The timeline with a stretch of time selected, or the slice that fills it. */
export function spanLink(recording: Recording, { start, end }: Span, owners: Owners): string {
  const ids = Object.entries(owners).filter(([, id]) => /^\d+$/.test(id ?? ""));
  return address({
    recording: recording.id,
    view: "timeline",
    window: spanText(windowAround(start, end - start)),
    range: spanText({ start, end: Math.max(end, start + 1) }),
    ...Object.fromEntries(ids),
  });
}
