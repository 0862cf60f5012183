import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Ink, readInk } from "./canvas";

/** The inner size of an element, kept current. */
export function useSize(ref: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, [ref]);
  return size;
}

/** The page's colours, following the system's light or dark setting. */
export function useInk(): Ink {
  const query = useMemo(() => matchMedia("(prefers-color-scheme: dark)"), []);
  const [dark, setDark] = useState(query.matches);
  useEffect(() => {
    const follow = () => setDark(query.matches);
    query.addEventListener("change", follow);
    return () => query.removeEventListener("change", follow);
  }, [query]);
  return useMemo(() => readInk(dark), [dark]);
}

export function isTyping(event: KeyboardEvent): boolean {
  const target = event.composedPath()[0];
  if (!(target instanceof HTMLElement)) return false;
  return target.isContentEditable || target.matches("input, textarea, select");
}

/** Page-wide keys, outside text fields. `handle` returns whether the key was its own. */
export function useHotkeys(handle: (key: string) => boolean): void {
  const latest = useRef(handle);
  latest.current = handle;
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent) => {
      if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      if (!isTyping(event) && latest.current(event.key)) event.preventDefault();
    };
    window.addEventListener("keydown", listen);
    return () => window.removeEventListener("keydown", listen);
  }, []);
}

/** Up and down select the row beside `position`. */
export function useArrowKeys<T>(rows: T[], position: number, select: (row: T) => void): void {
  useHotkeys((key) => {
    const next = { ArrowDown: rows[position + 1], ArrowUp: rows[position - 1] }[key];
    if (next) select(next);
    return next !== undefined;
  });
}

/** Changes to the address's parameters; an empty value removes one. */
export type ParamChanges = Record<string, string>;
/** "replace" is for changes that Back should skip, such as each letter of a search. */
export type SetParams = (changes: ParamChanges, history?: "push" | "replace") => void;

/** The view's state, held after the # of the address so that reload and Back work. */
export function useAddress(): [URLSearchParams, SetParams] {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const follow = () => setHash(location.hash);
    window.addEventListener("popstate", follow);
    return () => window.removeEventListener("popstate", follow);
  }, []);
  const params = useMemo(() => new URLSearchParams(hash.slice(1)), [hash]);
  const setParams = useMemo<SetParams>(
    () =>
      (changes, mode = "push") => {
        const next = new URLSearchParams(location.hash.slice(1));
        for (const [name, value] of Object.entries(changes)) {
          if (value === "") next.delete(name);
          else next.set(name, value);
        }
        if (next.toString() === location.hash.slice(1)) return;
        history[mode === "push" ? "pushState" : "replaceState"](null, "", `#${next}`);
        setHash(location.hash);
      },
    [],
  );
  return [params, setParams];
}
