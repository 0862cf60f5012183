/** The window of time on show, and how it moves. */
import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { isTyping, type SetParams } from "../../shared/hooks";
import { parseSpan, type Span, spanText } from "./data";

const SHORTEST_WINDOW = 200;
const ADDRESS_DELAY_MS = 250;
const ZOOM_PER_SECOND = 14;
const WINDOWS_PER_SECOND = 1.1;
const SHORTEST_PRESS_SECONDS = 0.06;

export function clampWindow({ start, end }: Span, duration: number): Span {
  const length = Math.max(Math.min(end - start, duration), SHORTEST_WINDOW);
  const from = Math.max(0, Math.min(start, duration - length));
  return { start: from, end: from + length };
}

/** `anchor`, from 0 to 1 across the window, stays in place. */
export function zoomed({ start, end }: Span, factor: number, anchor: number): Span {
  const length = Math.max((end - start) / factor, SHORTEST_WINDOW);
  const from = start + (end - start - length) * anchor;
  return { start: from, end: from + length };
}

export function panned({ start, end }: Span, windows: number): Span {
  const shift = (end - start) * windows;
  return { start: start + shift, end: end + shift };
}

/** A window in which something of this place and length is easy to see. */
export function windowAround(start: number, dur: number): Span {
  const margin = dur > 0 ? dur / 2 : 1e6;
  return { start: start - margin, end: start + dur + margin };
}

export type Move = (change: (window: Span) => Span) => void;

/** The window. The address follows it once it rests, since browsers ration changes of address. */
export function useWindow(duration: number, params: URLSearchParams, setParams: SetParams) {
  const asked = params.get("window");
  const fromAddress = useCallback(
    () => clampWindow(parseSpan(asked) ?? { start: 0, end: duration }, duration),
    [asked, duration],
  );
  const [window, setWindow] = useState(fromAddress);
  const written = useRef(asked);
  useLayoutEffect(() => {
    if (asked !== written.current) setWindow(fromAddress());
    written.current = asked;
  }, [asked, fromAddress]);
  useEffect(() => {
    const timer = setTimeout(() => {
      written.current = window.end - window.start >= duration ? null : spanText(window);
      setParams({ window: written.current ?? "" }, "replace");
    }, ADDRESS_DELAY_MS);
    return () => clearTimeout(timer);
  }, [window, duration, setParams]);
  const move = useCallback<Move>(
    (change) => setWindow((current) => clampWindow(change(current), duration)),
    [duration],
  );
  return [window, move] as const;
}

function keyMove(window: Span, code: string, seconds: number, anchor: number): Span {
  const sign = code === "KeyW" || code === "KeyD" ? 1 : -1;
  return code === "KeyW" || code === "KeyS"
    ? zoomed(window, ZOOM_PER_SECOND ** (sign * seconds), anchor)
    : panned(window, sign * seconds * WINDOWS_PER_SECOND);
}

/** W and S zoom about the pointer, A and D pan, for as long as they are held. */
export function useWasd(move: Move, anchor: { current: number }): void {
  useLayoutEffect(() => {
    const held = new Set<string>();
    let frame = 0;
    let last = 0;
    const step = (now: number) => {
      const seconds = Math.min(Math.max(now - last, 0) / 1000, 0.1);
      last = now;
      for (const code of held) move((window) => keyMove(window, code, seconds, anchor.current));
      frame = held.size > 0 ? requestAnimationFrame(step) : 0;
    };
    const press = (event: KeyboardEvent) => {
      const { code } = event;
      if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
      if (!/^Key[WASD]$/.test(code) || held.has(code)) return;
      held.add(code);
      move((window) => keyMove(window, code, SHORTEST_PRESS_SECONDS, anchor.current));
      last = performance.now();
      frame ||= requestAnimationFrame(step);
    };
    const listening = new AbortController();
    const options = { signal: listening.signal };
    addEventListener("keydown", press, options);
    addEventListener("keyup", (event) => held.delete(event.code), options);
    addEventListener("blur", () => held.clear(), options);
    return () => {
      listening.abort();
      cancelAnimationFrame(frame);
    };
  }, [move, anchor]);
}
