/** A small, fixed timeline of a finding's worst moment. */
import { nameColor } from "../app/timeline/colors";
import { Swatch } from "../shared/controls";
import { formatDuration, plural } from "../shared/units";
import type { Box, Lane, SketchData, States, Stretch } from "./data";

const ROW_HEIGHT = 17;

const BANDS = [
  ["running", "Running", "light-dark(hsl(128 42% 55%), hsl(128 34% 45%))"],
  ["runnable", "Waiting for a CPU", "light-dark(hsl(48 88% 62%), hsl(48 62% 54%))"],
  ["blocked", "Disk or kernel", "light-dark(hsl(12 78% 60%), hsl(12 62% 54%))"],
] as const;

function sliceColor(name: string): string {
  return `light-dark(${nameColor(name, false)}, ${nameColor(name, true)})`;
}

function place({ start, duration }: Stretch, whole: number) {
  const [left, right] = [Math.max(start, 0), Math.min(start + duration, whole)];
  return { left: `${(100 * left) / whole}%`, width: `${(100 * (right - left)) / whole}%` };
}

/** The bands are stacked: each is drawn as the sum of those up to it, behind the ones before. */
function StateStrip({ states }: { states: States }) {
  const steps = states.running.length;
  const outlines = BANDS.map(([key, , fill], index) => {
    const tops = states[key].map((_, step) =>
      BANDS.slice(0, index + 1).reduce((top, [band]) => top - (states[band][step] ?? 0), 100),
    );
    const path = `M0 100${tops.map((top) => `V${top}h1`).join("")}V100z`;
    return <path key={key} d={path} style={{ fill }} />;
  });
  return (
    <svg viewBox={`0 0 ${steps} 100`} preserveAspectRatio="none" role="img" aria-label="States">
      {outlines.reverse()}
    </svg>
  );
}

function SliceBox({ box, whole }: { box: Box; whole: number }) {
  const { name, count, depth, duration } = box;
  const background = count ? "var(--line-strong)" : sliceColor(name ?? "");
  return (
    <div
      class="box"
      title={`${count ? plural(count, "short slice") : (name ?? "")}: ${formatDuration(duration)}`}
      style={{ ...place(box, whole), top: `${depth * ROW_HEIGHT}px`, background }}
    >
      {duration / whole > 0.03 && name}
    </div>
  );
}

function ThreadLane({ lane, sketch }: { lane: Lane; sketch: SketchData }) {
  const rows = lane.slices.reduce((most, { depth }) => Math.max(most, depth + 1), 0);
  return (
    <>
      <div class="thread-name clip" title={lane.name}>
        {lane.name}
      </div>
      <div class="lane">
        <div class="moment" style={place(sketch.moment, sketch.duration)} />
        {lane.states && <StateStrip states={lane.states} />}
        <div class="boxes" style={{ height: `${rows * ROW_HEIGHT}px` }}>
          {lane.slices.map((box, index) => (
            <SliceBox key={index} box={box} whole={sketch.duration} />
          ))}
        </div>
      </div>
    </>
  );
}

export function Sketch({ sketch }: { sketch: SketchData }) {
  const lanes = sketch.threads.filter(
    ({ states, slices }) => slices.length > 0 || BANDS.some(([key]) => states?.[key].some(Boolean)),
  );
  if (lanes.length === 0) return null;
  return (
    <figure class="sketch">
      <figcaption class="toolbar muted">
        Worst moment: {formatDuration(sketch.moment.duration)}, from {sketch.from} to {sketch.to}
        <span class="spacer" />
        {lanes.some(({ states }) => states) &&
          BANDS.map(([key, label, color]) => (
            <span key={key}>
              <Swatch color={color} />
              {label}
            </span>
          ))}
      </figcaption>
      {lanes.map((lane, index) => (
        <ThreadLane key={index} lane={lane} sketch={sketch} />
      ))}
    </figure>
  );
}
