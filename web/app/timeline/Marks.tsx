/** Moments and measured spans that the user has marked, in a strip under the ruler. */
import { useState } from "preact/hooks";
import { formatDuration } from "../../shared/units";
import type { Mark, Span } from "./data";
import type { Scale } from "./paint";

/** Marking the same span again takes its mark away. */
export function withMark(marks: Mark[], { start, end }: Span): Mark[] {
  const others = marks.filter((mark) => mark.start !== start || mark.end !== end);
  if (others.length < marks.length) return others;
  let number = 1;
  while (marks.some(({ name }) => name === `M${number}`)) number++;
  return [...marks, { name: `M${number}`, start, end }].sort((a, b) => a.start - b.start);
}

interface Props {
  scale: Scale;
  marks: Mark[];
  onChange: (marks: Mark[]) => void;
  onZoom: (span: Span) => void;
}

/** A span tells its length, and a moment how long after the mark before it comes. */
function measureOf(mark: Mark, before: Mark | undefined): string {
  if (mark.end > mark.start) return formatDuration(mark.end - mark.start);
  return before ? `${formatDuration(mark.start - before.start)} after ${before.name}` : "";
}

export function Marks({ scale, marks, onChange, onZoom }: Props) {
  const [edited, setEdited] = useState<number>();
  const chosen = edited === undefined ? undefined : marks[edited];
  const remove = () => {
    onChange(marks.filter((mark) => mark !== chosen));
    setEdited(undefined);
  };
  const rename = (name: string) =>
    onChange(marks.map((mark) => (mark === chosen ? { ...mark, name } : mark)));
  return (
    <section class="marks" aria-label="Marks">
      <span>
        {chosen ? (
          <>
            <input
              aria-label="Mark's name"
              value={chosen.name}
              onInput={(event) => rename(event.currentTarget.value)}
            />
            <button type="button" class="plain link" onClick={() => onZoom(chosen)}>
              Zoom
            </button>
            <button type="button" class="plain link" onClick={remove}>
              Remove
            </button>
          </>
        ) : (
          <span class="muted">Marks: click one to change it</span>
        )}
      </span>
      <div style={{ width: `${scale.width}px` }}>
        {marks.map((mark, index) => {
          if (mark.end < scale.window.start || mark.start > scale.window.end) return null;
          const [left, width] = scale.extent(mark.start, mark.end - mark.start);
          return (
            <button
              key={index}
              type="button"
              class="plain"
              aria-pressed={mark === chosen}
              style={{ left: `${left}px`, "--length": `${width}px` }}
              onClick={() => setEdited(mark === chosen ? undefined : index)}
            >
              <b>{mark.name}</b> {measureOf(mark, marks[index - 1])}
            </button>
          );
        })}
      </div>
    </section>
  );
}
