import type { ComponentChildren } from "preact";
import type { Resource } from "./api";

export function Loading({ what }: { what: string }) {
  return (
    <div class="empty loading" role="status">
      <progress />
      {what}…
    </div>
  );
}

export function ErrorNotice({ error }: { error: string | undefined }) {
  return error ? (
    <p class="notice error" role="alert">
      {error}
    </p>
  ) : null;
}

export function Notices({ lines }: { lines: string[] }) {
  return lines.length > 0 ? <p class="notice">{lines.join("\n")}</p> : null;
}

interface Props<T> {
  resource: Resource<T>;
  what: string;
  children: (value: T) => ComponentChildren;
}

/** Stands in for a view while its data is loading or could not be had. */
export function Loaded<T>({ resource, what, children }: Props<T>) {
  if (resource.value !== undefined) return <>{children(resource.value)}</>;
  if (resource.error === undefined) return <Loading what={what} />;
  return (
    <div class="empty">
      <ErrorNotice error={resource.error} />
      <button type="button" onClick={resource.reload}>
        Try again
      </button>
    </div>
  );
}
