import { useRef, useState } from "preact/hooks";
import { formatDuration, formatShare, formatValue, plural } from "../shared/units";
import { type Activity, type Measure, type ThreadWeight, threadScope } from "./data";

const FOLDED_THREADS = 4;
const MOST_THREADS = 100;
/** A press that moves less than this is a click. */
const DRAG_SLACK = 4;

/** In nanoseconds since the recording's start. */
export interface Period {
  start: number;
  end: number;
}

interface Props {
  measure: Measure;
  threads: ThreadWeight[];
  scope: string;
  period: Period | undefined;
  onScope: (scope: string) => void;
  onPeriod: ((period: Period) => void) | undefined;
}

/** An outline of steps, in a box as wide as there are weights and one unit high. */
function stepsPath(weights: number[], peak: number): string {
  const steps = weights.map((weight) => {
    const height = weight > 0 ? Math.max(weight / peak, 0.08) : 0;
    return `V${(1 - height).toFixed(2)}h1`;
  });
  return `M0 1${steps.join("")}V1z`;
}

function peakOf(activity: Activity | undefined): number {
  return Math.max(1, ...(activity?.threads ?? []).map(({ weights }) => Math.max(...weights)));
}

/** Handlers for a thread's chart, and the period that is being dragged over. */
function usePeriodDrag(duration: number, onPeriod: Props["onPeriod"]) {
  const pressed = useRef(0);
  const [dragged, setDragged] = useState<Period>();
  const periodOf = ({ currentTarget, clientX }: MouseEvent) => {
    if (Math.abs(clientX - pressed.current) <= DRAG_SLACK) return undefined;
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    const time = (x: number) => duration * Math.max(0, Math.min((x - left) / width, 1));
    return {
      start: time(Math.min(pressed.current, clientX)),
      end: time(Math.max(pressed.current, clientX)),
    };
  };
  const handlers = onPeriod && {
    class: "draggable",
    onPointerDown: (event: PointerEvent) => {
      pressed.current = event.clientX;
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
    },
    onPointerMove: (event: PointerEvent) => setDragged(event.buttons ? periodOf(event) : undefined),
    onClick: (event: MouseEvent) => {
      const period = periodOf(event);
      setDragged(undefined);
      if (!period) return;
      event.stopPropagation();
      onPeriod(period);
    },
  };
  return { dragged, handlers };
}

/**
 * When each thread was busy, on one scale, and how much it weighs. A click picks the thread, and a
 * drag picks a period.
 */
export function ThreadChart({ measure, threads, scope, period, onScope, onPeriod }: Props) {
  const [unfolded, setUnfolded] = useState(false);
  const { activity, unit } = measure;
  const whole = threads.reduce((sum, { weight }) => sum + weight, 0);
  const listed = threads.filter(({ thread }) => scope[0] !== "p" || scope === `p${thread.pid}`);
  const limit = unfolded ? MOST_THREADS : FOLDED_THREADS;
  const shown = listed.filter(({ thread }, rank) => rank < limit || scope === threadScope(thread));
  const peak = peakOf(activity);
  const { dragged, handlers } = usePeriodDrag(activity?.duration ?? 0, onPeriod);
  const shaded = dragged ?? period;
  const across = (time: number) => `${(100 * time) / (activity?.duration ?? 1)}%`;

  return (
    <section class="threads" aria-label={`${measure.label} by thread`}>
      <div class="thread axis">
        <span>
          {measure.label} by thread
          {listed.length > FOLDED_THREADS && (
            <button type="button" class="plain link" onClick={() => setUnfolded(!unfolded)}>
              {unfolded ? "Fewer" : plural(Math.min(listed.length, MOST_THREADS), "thread")}
            </button>
          )}
        </span>
        <span class="ticks">
          {activity &&
            [0, 0.25, 0.5, 0.75, 1].map((part) => (
              <span key={part}>{formatDuration(Math.round(part * activity.duration))}</span>
            ))}
        </span>
      </div>
      {shown.map(({ index, thread, weight }) => {
        const weights = activity?.threads.find((entry) => entry.thread === index)?.weights;
        const picked = scope === threadScope(thread);
        return (
          <button
            key={index}
            type="button"
            class="plain thread"
            aria-pressed={picked}
            title={`${thread.name} in ${thread.process} ${thread.pid}`}
            onClick={() => onScope(picked ? "" : threadScope(thread))}
          >
            <span class="clip">
              {thread.name} <span class="muted">{thread.tid || ""}</span>
            </span>
            <svg
              viewBox={`0 0 ${weights?.length ?? 1} 1`}
              preserveAspectRatio="none"
              role="none"
              {...handlers}
            >
              {shaded && (
                <rect
                  class="period"
                  x={across(shaded.start)}
                  width={across(shaded.end - shaded.start)}
                  height={1}
                />
              )}
              {weights && <path d={stepsPath(weights, peak)} />}
              {!activity && <rect y={0.2} height={0.6} width={weight / whole} />}
            </svg>
            <span class="figure">{formatValue(weight, unit)}</span>
            <span class="figure muted">{formatShare(weight, whole)}</span>
          </button>
        );
      })}
    </section>
  );
}
