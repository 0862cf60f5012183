/** Moments and measured spans that the user has marked, in a strip under the ruler. */
import { useState } from "preact/hooks";
import { labelWidth } from "../../shared/canvas";
import { formatDuration } from "../../shared/units";
import type { Mark, Span } from "./data";
import type { Scale } from "./paint";

const LANE_HEIGHT = 22;
const LABEL_PADDING = 12;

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

/** Each label goes into the first lane that is free, and before its mark if it must to fit. */
function placeLabels(marks: Mark[], scale: Scale) {
  const ends: number[] = [];
  const labels = marks.flatMap((mark, index) => {
    if (mark.end < scale.window.start || mark.start > scale.window.end) return [];
    const measure = measureOf(mark, marks[index - 1]);
    const [x, length] = scale.extent(mark.start, mark.end - mark.start);
    const needed = labelWidth(`${mark.name} ${measure}`) + LABEL_PADDING;
    const width = Math.max(needed, length);
    const isFlipped = x + needed > scale.width;
    const left = isFlipped ? Math.min(x + length, scale.width) - width : x;
    const free = ends.findIndex((end) => end <= left);
    const lane = free >= 0 ? free : ends.length;
    ends[lane] = left + width;
    return { mark, index, measure, left, width, length, lane, isFlipped };
  });
  return { labels, lanes: ends.length };
}

export function Marks({ scale, marks, onChange, onZoom }: Props) {
  const [edited, setEdited] = useState<number>();
  const chosen = edited === undefined ? undefined : marks[edited];
  const { labels, lanes } = placeLabels(marks, scale);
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
      <div style={{ width: `${scale.width}px`, height: `${lanes * LANE_HEIGHT}px` }}>
        {labels.map(({ mark, index, measure, left, width, length, lane, isFlipped }) => (
          <button
            key={index}
            type="button"
            class={isFlipped ? "plain flipped" : "plain"}
            aria-pressed={mark === chosen}
            style={{
              left: `${left}px`,
              top: `${lane * LANE_HEIGHT}px`,
              width: `${width}px`,
              "--length": `${length}px`,
            }}
            onClick={() => setEdited(mark === chosen ? undefined : index)}
          >
            <b>{mark.name}</b> {measure}
          </button>
        ))}
      </div>
    </section>
  );
}
