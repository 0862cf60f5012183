/** Small pieces of interface that several views use. */
import type { ComponentChildren } from "preact";
import { Fragment } from "preact";
import { useRef } from "preact/hooks";
import { useHotkeys } from "./hooks";

export type Choice<T extends string = string> = readonly [value: T, label: string];

interface ChooserProps<T extends string> {
  label: string;
  choices: readonly Choice<T>[];
  value: T;
  onChange: (value: T) => void;
}

export function Segmented<T extends string>({ label, choices, value, onChange }: ChooserProps<T>) {
  return (
    <fieldset class="segmented" aria-label={label}>
      {choices.map(([choice, text]) => (
        <button
          key={choice}
          type="button"
          aria-pressed={choice === value}
          onClick={() => onChange(choice)}
        >
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function Select({ label, choices, value, onChange }: ChooserProps<string>) {
  return (
    <select aria-label={label} value={value} onChange={(e) => onChange(e.currentTarget.value)}>
      {choices.map(([choice, text]) => (
        <option key={choice} value={choice}>
          {text}
        </option>
      ))}
    </select>
  );
}

interface SearchProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  onSubmit?: (backwards: boolean) => void;
}

/** The view's search field: / reaches it and Escape leaves it. */
export function SearchBox({ label, value, onChange, onSubmit }: SearchProps) {
  const input = useRef<HTMLInputElement>(null);
  useHotkeys((key) => {
    if (key === "/") input.current?.select();
    return key === "/";
  });
  return (
    <input
      ref={input}
      type="search"
      size={28}
      spellcheck={false}
      aria-label={label}
      placeholder={`${label}  ( / )`}
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
      onKeyDown={(event) => {
        if (event.key === "Enter") onSubmit?.(event.shiftKey);
        if (event.key !== "Escape") return;
        onChange("");
        event.currentTarget.blur();
      }}
    />
  );
}

export interface Point {
  x: number;
  y: number;
}

/** Sits beside the pointer, on the side that has more room. */
export function Tooltip({ at, children }: { at: Point; children: ComponentChildren }) {
  const gap = 14;
  const { clientWidth, clientHeight } = document.documentElement;
  const across =
    at.x < clientWidth / 2
      ? { left: `${at.x + gap}px` }
      : { right: `${clientWidth - at.x + gap}px` };
  const down =
    at.y < clientHeight * 0.7
      ? { top: `${at.y + gap}px` }
      : { bottom: `${clientHeight - at.y + gap}px` };
  return (
    <div class="tooltip" role="tooltip" style={{ ...across, ...down }}>
      {children}
    </div>
  );
}

export type Fact = readonly [name: string, value: ComponentChildren];

export function Facts({ facts }: { facts: readonly Fact[] }) {
  return (
    <dl class="facts">
      {facts.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

/** A message of the program's, in which `backquotes` mark a command. */
export function Prose({ text }: { text: string }) {
  return (
    <>{text.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</>
  );
}

/** Something that has been chosen. A click takes it away. */
export function Chip({
  title,
  label,
  onRemove,
}: {
  title?: string;
  label: string;
  onRemove: () => void;
}) {
  return (
    <button type="button" class="chip" title={title} onClick={onRemove}>
      <span class="clip">{label}</span>
    </button>
  );
}

export function Swatch({ color }: { color: string }) {
  return <span class="swatch" style={{ background: color }} />;
}

export function Legend({ items }: { items: readonly (readonly [label: string, color: string])[] }) {
  return (
    <div class="legend">
      {items.map(([label, color]) => (
        <span key={label}>
          <Swatch color={color} />
          {label}
        </span>
      ))}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}
