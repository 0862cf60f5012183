/** State that outlives the view that shows it, so that changing views loses no work. */
import { useLayoutEffect, useState } from "preact/hooks";

export class Kept<T> {
  private readonly listeners = new Set<() => void>();

  /** With a `key` the value also survives a reload of this tab, if the browser has room for it. */
  constructor(
    public value: T,
    private readonly key?: string,
  ) {
    const stored = key === undefined ? null : sessionStorage.getItem(key);
    if (stored !== null) this.value = JSON.parse(stored);
  }

  readonly set = (value: T): void => {
    this.value = value;
    for (const listener of this.listeners) listener();
    if (this.key !== undefined) store([this.key, JSON.stringify(value)]);
  };

  /** Returns a function that ends the subscription. */
  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

type Entry = [key: string, text: string];

/** What the browser has no room for. A reload finds the last value that did fit. */
export const unstored = new Kept<Entry[]>([]);

function tryToStore([key, text]: Entry): boolean {
  try {
    sessionStorage.setItem(key, text);
    return true;
  } catch {
    return false;
  }
}

/** A value that shrinks may make room for those that are waiting. */
function store(entry: Entry): void {
  const waiting = unstored.value.filter(([key]) => key !== entry[0]);
  unstored.set([entry, ...waiting].filter((each) => !tryToStore(each)));
}

export function useKept<T>(kept: Kept<T>): [T, (value: T) => void] {
  const [, setChanges] = useState(0);
  useLayoutEffect(() => kept.subscribe(() => setChanges((count) => count + 1)), [kept]);
  return [kept.value, kept.set];
}
