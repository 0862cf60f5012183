/** The lists of a series: its changes, and its figures. */
import { useMemo, useState } from "preact/hooks";
import { Segmented } from "../shared/controls";
import { Sparkline } from "./Chart";
import type { Change, Figure, Move, Track } from "./data";
import {
  amount,
  findMovers,
  isHeadline,
  kindOf,
  percent,
  RECENT_RUNS,
  runName,
  tone,
} from "./figures";

const MOST_ROWS = 12;
const MOST_CHANGES = 5;
const MOST_CAUSES = 3;

export function FigureName({ figure }: { figure: Figure }) {
  return (
    <>
      {figure.name} <span class="muted">{kindOf(figure)}</span>
    </>
  );
}

function MoveLink({ move, onChoose }: { move: Move; onChoose: (figure: Figure) => void }) {
  return (
    <div class="move">
      <button type="button" class="plain link" title={move.name} onClick={() => onChoose(move)}>
        <span class="clip">
          <FigureName figure={move} />
        </span>
      </button>
      <span>{`${amount(move, move.before)} → ${amount(move, move.after)}`}</span>
      <span class={tone(move, move.relative)}>{percent(move.relative)}</span>
    </div>
  );
}

interface ChangesProps {
  changes: Change[];
  onChoose: (change: Change, figure: Figure) => void;
}

export function Changes({ changes, onChoose }: ChangesProps) {
  const [all, setAll] = useState(false);
  const shown = changes.filter(
    ({ status }, at) => all || at < MOST_CHANGES || status === "regression",
  );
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
            <tr key={`${change.to.run}${change.status}`}>
              <td>
                <span class={`badge ${change.status}`}>{change.status}</span>
                <div class="muted clip" title={change.note}>
                  {change.note}
                </div>
              </td>
              <td>
                <code>{`${runName(change.from)}..${runName(change.to)}`}</code>
                <div class="muted">{change.to.time.slice(0, 10)}</div>
              </td>
              <td>{links(change, change.figures.slice(0, 2))}</td>
              <td>{links(change, change.explained_by.slice(0, MOST_CAUSES))}</td>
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

interface FiguresProps {
  tracks: Track[];
  chosen: number;
  onChoose: (figure: Figure) => void;
}

export function Figures({ tracks, chosen, onChoose }: FiguresProps) {
  const [order, setOrder] = useState<"movers" | "headline">("movers");
  const [search, setSearch] = useState("");
  const movers = useMemo(() => findMovers(tracks), [tracks]);
  const found = movers.filter(({ track }) =>
    search
      ? track.name.toLowerCase().includes(search.toLowerCase())
      : order === "movers" || isHeadline(track),
  );
  if (order === "movers") found.sort((a, b) => b.impact - a.impact);
  const shown = order === "movers" || search ? found.slice(0, MOST_ROWS) : found;
  return (
    <section>
      <div class="toolbar">
        <Segmented label="Figures" choices={ORDERS} value={order} onChange={setOrder} />
        <span class="muted">
          The newest {RECENT_RUNS} runs against those before. {shown.length} of {tracks.length}{" "}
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
          {shown.map(({ track, before, after, change }) => (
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
              <td class="number">{amount(track, before)}</td>
              <td class="number">{amount(track, after)}</td>
              <td class={`number ${tone(track, change)}`}>{percent(change)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
