import { useState } from "preact/hooks";
import { formatDuration, formatShare, formatValue, plural } from "../shared/units";
import type { Activity, Measure, ThreadWeight } from "./data";

const FOLDED_THREADS = 4;
const MOST_THREADS = 100;

interface Props {
  measure: Measure;
  threads: ThreadWeight[];
  scope: string;
  onScope: (scope: string) => void;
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

/** When each thread was busy, on one scale, and how much it weighs. A click picks the thread. */
export function ThreadChart({ measure, threads, scope, onScope }: Props) {
  const [unfolded, setUnfolded] = useState(false);
  const { activity, unit } = measure;
  const whole = threads.reduce((sum, { weight }) => sum + weight, 0);
  const listed = threads.filter(({ thread }) => scope[0] !== "p" || scope === `p${thread.pid}`);
  const limit = unfolded ? MOST_THREADS : FOLDED_THREADS;
  const shown = listed.filter(({ index }, rank) => rank < limit || scope === `t${index}`);
  const peak = peakOf(activity);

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
        const picked = scope === `t${index}`;
        return (
          <button
            key={index}
            type="button"
            class="plain thread"
            aria-pressed={picked}
            title={`${thread.name} in ${thread.process} ${thread.pid}`}
            onClick={() => onScope(picked ? "" : `t${index}`)}
          >
            <span class="clip">
              {thread.name} <span class="muted">{thread.tid || ""}</span>
            </span>
            <svg viewBox={`0 0 ${weights?.length ?? 1} 1`} preserveAspectRatio="none" role="none">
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
