import { address, type Recording } from "../recording";
import { type Span, spanText } from "./data";
import { windowAround } from "./viewport";

/** The timeline with a stretch of time selected, on the tracks of a thread if one is given. */
export function spanLink(recording: Recording, { start, end }: Span, utid?: string): string {
  return address({
    recording: recording.id,
    view: "timeline",
    window: spanText(windowAround(start, end - start)),
    range: spanText({ start, end: Math.max(end, start + 1) }),
    ...(utid === undefined ? {} : { thread: utid }),
  });
}
