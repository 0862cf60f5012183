/** The lists of a series: its changes, and its figures. */
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Segmented } from "../shared/controls";
import { Sparkline } from "./Chart";
import type { Change, Figure, History, Move } from "./data";
import { amount, atMost, isHeadline, kindOf, percent, runName, stands, tone } from "./figures";
import { findMovers, type Level, type Mover, RECENT_RUNS } from "./movers";

export const SPARKLINE_RUNS = 30;
const MOST_ROWS = 12;
const MOST_CHANGES = 5;
const MOST_FIGURES = 2;
const MOST_CAUSES = 3;

export function FigureName({ figure }: { figure: Figure }) {
  return (
    <>
      {figure.name} <span class="muted">{kindOf(figure)}</span>
    </>
  );
}

function MoveLink({ move, onChoose }: { move: Move; onChoose: (figure: Figure) => void }) {
  const side = (value: number | null) =>
    value === null && move.bound !== undefined ? atMost(move, move.bound) : amount(move, value);
  return (
    <div class="move">
      <button type="button" class="plain link" title={move.name} onClick={() => onChoose(move)}>
        <span class="clip">
          <FigureName figure={move} />
        </span>
      </button>
      <span>
        {`${side(move.before)} → ${side(move.after)} `}
        <span class={tone(move, move.change)}>{percent(move.relative)}</span>
      </span>
    </div>
  );
}

function Abridged({ children }: { children: VNode[] }) {
  const [all, setAll] = useState(false);
  const hidden = all ? 0 : children.length - MOST_FIGURES;
  return (
    <>
      {all ? children : children.slice(0, MOST_FIGURES)}
      {hidden > 0 && (
        <button type="button" class="plain link" onClick={() => setAll(true)}>
          and {hidden} more
        </button>
      )}
    </>
  );
}

interface ChangesProps {
  changes: Change[];
  onChoose: (change: Change, figure: Figure) => void;
}

export function Changes({ changes, onChoose }: ChangesProps) {
  const [all, setAll] = useState(false);
  const shown = changes.filter((change, at) => all || at < MOST_CHANGES || stands(change));
  const links = (change: Change, moves: Move[]) =>
    moves.map((move) => (
      <MoveLink key={move.id} move={move} onChoose={(figure) => onChoose(change, figure)} />
    ));
  return (
    <section>
      <table class="data changes">
        <thead>
          <tr>
            <th>Change</th>
            <th>Commits</th>
            <th>Figure</th>
            <th>Explained by</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((change) => (
            <tr key={`${change.to.run} ${change.figures[0]?.id}`}>
              <td>
                <span class={`badge ${change.status}`}>{change.status}</span>
                <div class="muted clip" title={change.note}>
                  {change.note}
                </div>
              </td>
              <td>
                {change.gradual ? (
                  <>
                    A drift around <code>{runName(change.to)}</code>
                  </>
                ) : (
                  <code>{`${runName(change.from)}..${runName(change.to)}`}</code>
                )}
                <div class="muted">{change.to.time.slice(0, 10)}</div>
              </td>
              <td>
                <Abridged>{links(change, change.figures)}</Abridged>
              </td>
              <td class="causes">{links(change, change.explained_by.slice(0, MOST_CAUSES))}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {shown.length < changes.length && (
        <button type="button" class="plain link" onClick={() => setAll(true)}>
          Show all {changes.length} changes
        </button>
      )}
    </section>
  );
}

const ORDERS = [
  ["movers", "Biggest movers"],
  ["headline", "Headline figures"],
] as const;

function levelText(track: Figure, level: Level | null): string {
  if (!level) return "unknown";
  return level.isBound ? atMost(track, level.value) : amount(track, level.value);
}

/** A share of nothing, or of what is unknown, says nothing, so those changes are amounts. */
function changeText({ track, before, after, rise, change }: Mover): string {
  if (change !== null || !rise) return percent(change);
  const least = before?.isBound || after?.isBound ? "at least " : "";
  return `${least}${rise > 0 ? "+" : ""}${amount(track, rise)}`;
}

interface FiguresProps {
  history: History;
  chosen: number;
  onChoose: (figure: Figure) => void;
}

export function Figures({ history, chosen, onChoose }: FiguresProps) {
  const [order, setOrder] = useState<"movers" | "headline">("movers");
  const [search, setSearch] = useState("");
  const movers = useMemo(() => findMovers(history, SPARKLINE_RUNS), [history]);
  const found = movers.filter(({ track, rise }) => {
    if (search) return track.name.toLowerCase().includes(search.toLowerCase());
    return order === "movers" ? Boolean(rise) : isHeadline(track);
  });
  if (order === "movers") found.sort((a, b) => b.impact - a.impact);
  const shown = order === "movers" || search ? found.slice(0, MOST_ROWS) : found;
  return (
    <section>
      <div class="toolbar">
        <Segmented label="Figures" choices={ORDERS} value={order} onChange={setOrder} />
        <span class="muted">
          The newest {RECENT_RUNS} runs against those before. {shown.length} of {movers.length}{" "}
          figures.
        </span>
        <span class="spacer" />
        <input
          type="search"
          aria-label="Search figures"
          placeholder="Search figures"
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      </div>
      <table class="data movers">
        <thead>
          <tr>
            <th>Figure</th>
            <th>Recent runs</th>
            <th class="number">Before</th>
            <th class="number">Now</th>
            <th class="number">Change</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((mover) => {
            const { track, before, after, rise } = mover;
            return (
              <tr key={track.id} class={track.id === chosen ? "selected" : ""}>
                <td>
                  <button
                    type="button"
                    class="plain link"
                    title={track.name}
                    onClick={() => onChoose(track)}
                  >
                    <span class="clip">
                      <FigureName figure={track} />
                    </span>
                  </button>
                </td>
                <td>
                  <Sparkline values={track.values} />
                </td>
                <td class="number">{levelText(track, before)}</td>
                <td class="number">{levelText(track, after)}</td>
                <td class={`number ${tone(track, rise)}`}>{changeText(mover)}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {shown.length === 0 && order === "movers" && !search && (
        <p class="muted">No figure has moved.</p>
      )}
    </section>
  );
}
