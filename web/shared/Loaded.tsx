import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Resource } from "./api";

export function Loading({ what }: { what: string }) {
  return (
    <div class="empty loading" role="status">
      <progress />
      {what}…
    </div>
  );
}

function DismissButton({ onClick }: { onClick: () => void }) {
  return <button type="button" class="plain dismiss" aria-label="Dismiss" onClick={onClick} />;
}

function DismissibleError({ error }: { error: string }) {
  const [dismissed, setDismissed] = useState(false);
  return dismissed ? null : (
    <p class="notice error" role="alert">
      <DismissButton onClick={() => setDismissed(true)} />
      {error}
    </p>
  );
}

/** Once dismissed, it stays away until the error has been cleared or has changed. */
export function ErrorNotice({ error }: { error: string | undefined }) {
  return error ? <DismissibleError key={error} error={error} /> : null;
}

export function Notices({ lines, onDismiss }: { lines: string[]; onDismiss?: () => void }) {
  return lines.length > 0 ? (
    <p class="notice">
      {onDismiss && <DismissButton onClick={onDismiss} />}
      {lines.join("\n")}
    </p>
  ) : null;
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
      <p class="notice error" role="alert">
        {resource.error}
      </p>
      <button type="button" onClick={resource.reload}>
        Try again
      </button>
    </div>
  );
}
