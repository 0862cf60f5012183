import { formatDuration } from "../../shared/units";
import type { Span } from "./data";
import type { Scale } from "./paint";
import { type Move, panned } from "./viewport";

/** A time with as many digits as tell one tick from the next. */
export function tickLabel(time: number, step: number, end: number): string {
  const [size, suffix] = end >= 1e9 ? [1e9, "s"] : end >= 1e6 ? [1e6, "ms"] : [1e3, "µs"];
  const digits = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
  return `${(time / size).toFixed(digits).replace(/(\.\d{3}|\d{3}(?<=\.\d{6}))(?=\d)/g, "$1 ")} ${suffix}`;
}

interface Props {
  scale: Scale;
  duration: number;
  range: Span | undefined;
  move: Move;
}

/** Times, over a bar that shows the window's place in the recording. Dragging either pans. */
export function Ruler({ scale, duration, range, move }: Props) {
  const { window, width } = scale;
  const length = window.end - window.start;
  const dragBy = (windowsPerPixel: number) => ({
    onPointerDown: (event: PointerEvent) =>
      (event.currentTarget as Element).setPointerCapture(event.pointerId),
    onPointerMove: (event: PointerEvent) => {
      if (event.buttons) move((current) => panned(current, event.movementX * windowsPerPixel));
    },
  });
  const [left, rangeWidth] = range ? scale.extent(range.start, range.end - range.start) : [0, 0];
  return (
    <div class="ruler">
      <span class="muted">{formatDuration(length)} on show</span>
      <div style={{ width: `${width}px` }}>
        <div class="overview" {...dragBy(duration / length / width)}>
          <div
            style={{
              left: `${(100 * window.start) / duration}%`,
              width: `${(100 * length) / duration}%`,
            }}
          />
        </div>
        <div class="times" {...dragBy(-1 / width)}>
          {scale.ticks().map((tick) => (
            <span key={tick} style={{ left: `${Math.round(scale.x(tick))}px` }}>
              {tickLabel(tick, scale.tickStep, window.end)}
            </span>
          ))}
          {range && (
            <b style={{ left: `${left + rangeWidth / 2}px`, minWidth: `${rangeWidth}px` }}>
              {formatDuration(range.end - range.start)}
            </b>
          )}
        </div>
      </div>
    </div>
  );
}
