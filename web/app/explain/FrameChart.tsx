import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { beginDrawing } from "../../shared/canvas";
import { type Point, Tooltip } from "../../shared/controls";
import { useInk, useSize } from "../../shared/hooks";
import { formatDuration, roundStep } from "../../shared/units";
import { jankColor } from "../timeline/colors";

export interface Frame {
  /** Its vsync id, which the frames of several layers may share. */
  id: number;
  /** Its row of sonde_frame. */
  row: number;
  ts: number;
  duration_ns: number;
  late: boolean;
  jank_tag: string | null;
  jank_type: string | null;
  layer: string | null;
  /** What held up a late frame of Flutter or a game engine. */
  bound_by: string | null;
}

const HEIGHT = 170;
const AXIS_WIDTH = 56;
const HEADROOM = 16;
const WIDEST_BAR = 28;
/** The scale ends at this many times the median, so that one long frame does not flatten the rest. */
const TALLEST_IN_MEDIANS = 8;

export function tagOf(frame: Frame): string {
  return frame.jank_tag ?? (frame.late ? "Self Jank" : "No Jank");
}

interface Props {
  frames: Frame[];
  median: number;
  selected: Frame | undefined;
  onSelect: (frame: Frame) => void;
}

function longestOf(frames: Frame[]): Frame | undefined {
  return frames.reduce<Frame | undefined>(
    (a, b) => (a && a.duration_ns >= b.duration_ns ? a : b),
    undefined,
  );
}

/** A bar for each frame, in order. Where bars share a pixel, late ones are drawn on top. */
export function FrameChart({ frames, median, selected, onSelect }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width } = useSize(frame);
  const ink = useInk();
  const [pointed, setPointed] = useState<{ frame: Frame; at: Point }>();
  const pitch = Math.min((width - AXIS_WIDTH) / frames.length, WIDEST_BAR);

  useLayoutEffect(() => {
    const context = beginDrawing(canvas.current, width, HEIGHT);
    if (!context) return;
    const tallest = Math.min(longestOf(frames)?.duration_ns ?? 0, median * TALLEST_IN_MEDIANS) || 1;
    const step = roundStep(tallest / 4);
    const top = step * Math.ceil(tallest / step);
    const floor = HEIGHT - 8;
    const y = (dur: number) => Math.max(floor - (dur / top) * (floor - HEADROOM), 4);
    context.textAlign = "right";
    for (let value = 0; value <= top; value += step) {
      context.fillStyle = ink.line;
      context.fillRect(AXIS_WIDTH, Math.round(y(value)), width, 1);
      context.fillStyle = ink.muted;
      context.fillText(formatDuration(value), AXIS_WIDTH - 8, y(value));
    }
    for (const late of [false, true]) {
      frames.forEach((each, index) => {
        if (each.late !== late) return;
        const bar = [
          AXIS_WIDTH + index * pitch,
          y(each.duration_ns),
          Math.max(pitch * 0.8, 1),
          floor - y(each.duration_ns),
        ] as const;
        context.fillStyle = jankColor(tagOf(each), ink.dark);
        context.fillRect(...bar);
        context.strokeStyle = ink.text;
        if (each === selected) context.strokeRect(...bar);
      });
    }
  }, [frames, median, selected, width, pitch, ink]);

  const frameAt = ({ offsetX }: MouseEvent) => {
    const slack = pitch < 3 ? 2 : 0;
    const [from = 0, to = 0] = [-slack, slack].map((dx) =>
      Math.floor((offsetX + dx - AXIS_WIDTH) / pitch),
    );
    return to < 0 ? undefined : longestOf(frames.slice(Math.max(from, 0), to + 1));
  };
  return (
    <div ref={frame} class="frame-chart">
      <canvas
        ref={canvas}
        aria-label="Frame times. The table below has the same frames."
        onMouseLeave={() => setPointed(undefined)}
        onMouseMove={(event) => {
          const found = frameAt(event);
          setPointed(found && { frame: found, at: { x: event.clientX, y: event.clientY } });
        }}
        onClick={(event) => {
          const found = frameAt(event);
          if (found) onSelect(found);
        }}
      />
      {pointed && (
        <Tooltip at={pointed.at}>
          <strong>Frame {pointed.frame.id}</strong>
          {formatDuration(pointed.frame.duration_ns)} · {tagOf(pointed.frame)}
        </Tooltip>
      )}
    </div>
  );
}
