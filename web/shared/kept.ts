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
    if (this.key === undefined) return;
    try {
      sessionStorage.setItem(this.key, JSON.stringify(value));
    } catch {
      sessionStorage.removeItem(this.key);
    }
  };

  /** Returns a function that ends the subscription. */
  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useKept<T>(kept: Kept<T>): [T, (value: T) => void] {
  const [, setChanges] = useState(0);
  useLayoutEffect(() => kept.subscribe(() => setChanges((count) => count + 1)), [kept]);
  return [kept.value, kept.set];
}
