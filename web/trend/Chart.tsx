import { useRef, useState } from "preact/hooks";
import { Facts, type Point, Tooltip } from "../shared/controls";
import { useSize } from "../shared/hooks";
import { placeLabels, ticksOf } from "./axis";
import type { Change, Run, Track } from "./data";
import { amount, percent, present, runName, stands } from "./figures";

const HEIGHT = 230;
const MARGIN = { left: 88, right: 24, top: 22, bottom: 24 };
const LABEL_WIDTH = 130;
const MOST_DOTS = 200;

/** A line that breaks where a value is missing. */
function line(values: (number | null)[], x: (at: number) => number, y: (value: number) => number) {
  const step = (value: number, at: number) =>
    `${typeof values[at - 1] === "number" ? "L" : "M"}${x(at).toFixed(1)} ${y(value).toFixed(1)}h0`;
  return values.map((value, at) => (value === null ? "" : step(value, at))).join("");
}

export function Sparkline({ values }: { values: (number | null)[] }) {
  const [least, most] = [Math.min(...present(values)), Math.max(...present(values))];
  const x = (at: number) => 2 + (116 * at) / Math.max(values.length - 1, 1);
  const y = (value: number) => (most > least ? 18 - (16 * (value - least)) / (most - least) : 10);
  return (
    <svg
      class="sparkline"
      width={120}
      height={20}
      viewBox="0 0 120 20"
      preserveAspectRatio="none"
      aria-hidden="true"
    >
      <path d={line(values, x, y)} />
    </svg>
  );
}

interface Props {
  runs: Run[];
  track: Track;
  changes: Change[];
  /** The runs that are being compared. */
  chosen: number[];
  onChoose: (run: Run) => void;
}

export function Chart({ runs, track, changes, chosen, onChoose }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const { width } = useSize(frame);
  const [hover, setHover] = useState<Point & { at: number }>();
  const ticks = ticksOf(present(track.values), track.unit);
  const [low = 0, high = 1] = [ticks[0], ticks.at(-1)];
  const floor = HEIGHT - MARGIN.bottom;
  const pitch = Math.max(width - MARGIN.left - MARGIN.right, 1) / runs.length;
  const x = (at: number) => MARGIN.left + pitch * (at + 0.5);
  const y = (value: number) => floor - ((floor - MARGIN.top) * (value - low)) / (high - low);
  const labelEvery = Math.ceil(LABEL_WIDTH / pitch);

  const locate = (event: MouseEvent) => {
    const across = event.clientX - (frame.current?.getBoundingClientRect().left ?? 0);
    return Math.min(Math.max(Math.floor((across - MARGIN.left) / pitch), 0), runs.length - 1);
  };
  const marks = changes.flatMap((change) => {
    const at = runs.findIndex(({ run }) => run === change.to.run);
    const move = [...change.figures, ...change.explained_by].find(({ id }) => id === track.id);
    const text = `${change.gradual ? "drift" : runName(change.to)} ${percent(move?.relative ?? null)}`;
    return at >= 0 && move ? [{ change, at, text, x: x(at - 0.5) }] : [];
  });
  const markLabels = placeLabels(
    marks.toSorted((a, b) => Number(stands(b.change)) - Number(stands(a.change))),
    width,
  );
  const runLabels = placeLabels(
    runs.flatMap((run, at) =>
      at % labelEvery === Math.min(labelEvery, runs.length) >> 1
        ? [{ x: x(at), text: runName(run).slice(0, 16) }]
        : [],
    ),
    width,
  );
  const hovered = hover && runs[hover.at];

  return (
    <div class="chart" ref={frame}>
      <svg
        width={width}
        height={HEIGHT}
        role="img"
        aria-label={`Chart of ${track.name}`}
        onPointerMove={(e) => setHover({ x: e.clientX, y: e.clientY, at: locate(e) })}
        onPointerLeave={() => setHover(undefined)}
        onPointerUp={(event) => {
          const run = runs[locate(event)];
          if (run) onChoose(run);
        }}
      >
        {ticks.map((tick) => (
          <g key={tick} class="tick">
            <line x1={MARGIN.left} x2={x(runs.length - 0.5)} y1={y(tick)} y2={y(tick)} />
            <text x={MARGIN.left - 8} y={y(tick) + 4} text-anchor="end">
              {amount(track, tick)}
            </text>
          </g>
        ))}
        {marks.map((mark) => (
          <g key={`${mark.at}${mark.change.status}`} class={`mark ${mark.change.status}`}>
            <line x1={mark.x} x2={mark.x} y1={MARGIN.top - 4} y2={floor} />
          </g>
        ))}
        {markLabels.map((label) => (
          <g key={label.x} class={`mark ${label.change.status}`}>
            <text x={label.x} y={12} text-anchor="middle">
              {label.text}
            </text>
          </g>
        ))}
        {runLabels.map((label) => (
          <text key={label.x} x={label.x} y={HEIGHT - 6} text-anchor="middle">
            {label.text}
          </text>
        ))}
        <path d={line(track.values, x, y)} />
        {runs.map((run, at) => {
          const value = track.values[at];
          const isMarked = chosen.includes(run.run) || run === hovered;
          return (
            typeof value === "number" &&
            (isMarked || runs.length <= MOST_DOTS) && (
              <circle
                key={run.run}
                class={isMarked ? "chosen" : ""}
                cx={x(at)}
                cy={y(value)}
                r={isMarked ? 5 : 2.5}
              />
            )
          );
        })}
      </svg>
      {hover && hovered && (
        <Tooltip at={hover}>
          <strong>{amount(track, track.values[hover.at])}</strong>
          <Facts
            facts={[
              ["Commit", hovered.commit || "none"],
              ["Time", hovered.time],
            ]}
          />
        </Tooltip>
      )}
    </div>
  );
}
