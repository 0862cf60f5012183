/** Fetches what is in sight, one request at a time. Old data is drawn until new data comes. */
import { useEffect, useRef, useState } from "preact/hooks";
import { apiUrl, messageOf, request } from "../../shared/api";
import type { Levels, Span, Spans, Visible } from "./data";

/** Of the window, fetched on each side so that a short pan needs no request. */
const MARGIN = 0.2;
const MOST_TRACKS_A_REQUEST = 80;

export interface Content extends Span {
  step: number;
  data: Spans | Levels;
}

/** A power of two of one to two pixels, so that panning does not change what a step shows. */
export function stepFor(nsPerPixel: number): number {
  return 2 ** Math.max(0, Math.ceil(Math.log2(nsPerPixel)));
}

function covers(content: Content | undefined, window: Span, step: number): boolean {
  return content?.step === step && content.start <= window.start && content.end >= window.end;
}

export function useContents(base: string, tracks: number[], window: Span, width: number) {
  const [contents, setContents] = useState(new Map<number, Content>());
  const [error, setError] = useState("");
  const pending = useRef(false);
  const failed = useRef("");
  const length = window.end - window.start;
  const step = stepFor(length / width);
  const missing = tracks.filter((id) => !covers(contents.get(id), window, step));

  useEffect(() => {
    if (pending.current || width <= 0 || missing.length === 0) return;
    const start = Math.max(0, Math.floor((window.start - length * MARGIN) / step) * step);
    const end = Math.ceil((window.end + length * MARGIN) / step) * step;
    const asked = missing.slice(0, MOST_TRACKS_A_REQUEST).join(",");
    const url = apiUrl(`${base}/timeline`, { tracks: asked, start, end, step });
    if (url === failed.current) return;
    pending.current = true;
    request<Visible>(url).then(
      (answered) => {
        const kept = new Map([...contents].filter(([id]) => tracks.includes(id)));
        for (const [id, data] of Object.entries(answered)) {
          kept.set(Number(id), { start, end, step, data });
        }
        pending.current = false;
        setError("");
        setContents(kept);
      },
      (cause) => {
        pending.current = false;
        failed.current = url;
        setError(messageOf(cause));
      },
    );
  });
  return { fetched: contents, error, loading: missing.length > 0 };
}
