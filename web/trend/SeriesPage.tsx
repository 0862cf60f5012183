import { useMemo } from "preact/hooks";
import { ProfileView } from "../flame/ProfileView";
import { useLoaded } from "../shared/api";
import { Select } from "../shared/controls";
import type { ParamChanges, SetParams } from "../shared/hooks";
import { Loaded } from "../shared/Loaded";
import { Chart } from "./Chart";
import { type Change, type Check, type History, loadHistory, loadStacks, type Run } from "./data";
import { differenceOf } from "./difference";
import { isHeadline, runName } from "./figures";
import { Changes, FigureName, Figures } from "./tables";

const SPARKLINE_RUNS = 30;

interface Address {
  params: URLSearchParams;
  setParams: SetParams;
}

interface Pair {
  before: number;
  after: number;
}

/** What the address says, or else the two sides of a change, or else the newest two runs. */
function choosePair(runs: Run[], change: Change | undefined, params: URLSearchParams) {
  const find = (id: unknown) => runs.find(({ run }) => run === Number(id))?.run;
  const before = find(params.get("before")) ?? find(change?.from.run) ?? runs.at(-2)?.run;
  const after = find(params.get("after")) ?? find(change?.to.run) ?? runs.at(-1)?.run;
  return before === undefined || after === undefined ? undefined : { before, after };
}

function Difference({ runs, pair, ...address }: Address & { runs: Run[]; pair: Pair }) {
  const data = useLoaded(`${pair.before} ${pair.after}`, async () =>
    differenceOf(...(await Promise.all([loadStacks(pair.before), loadStacks(pair.after)]))),
  );
  const choices = runs.map(
    (run) => [`${run.run}`, `${runName(run)} · ${run.time.slice(0, 10)}`] as const,
  );
  const picker = (side: keyof Pair, label: string) => (
    <Select
      {...{ label, choices }}
      value={`${pair[side]}`}
      onChange={(run) => address.setParams({ [side]: run, zoom: "" })}
    />
  );
  return (
    <section>
      <div class="toolbar">
        <h2>What changed from</h2>
        {picker("before", "Earlier run")}
        <h2>to</h2>
        {picker("after", "Later run")}
        <span class="muted">Or click two points of the chart.</span>
      </div>
      <Loaded resource={data} what="Comparing">
        {(profile) => <ProfileView data={profile} {...address} />}
      </Loaded>
    </section>
  );
}

function Overview({ check, recent, ...address }: Address & { check: Check; recent: History }) {
  const { params, setParams } = address;
  const change = check.changes.find(({ status }) => status === "regression") ?? check.changes[0];
  const usual = change?.figures[0] ?? recent.figures.find(isHeadline) ?? recent.figures[0];
  const figure = Number(params.get("figure") ?? usual?.id);
  const chart = useLoaded(`${check.id} ${figure}`, () =>
    loadHistory(check.id, { figure_id: figure }),
  );
  const tracks = useMemo(
    () =>
      recent.figures.map((track) => ({ ...track, values: track.values.slice(-SPARKLINE_RUNS) })),
    [recent],
  );
  const track = chart.value?.figures.find(({ id }) => id === figure);
  const profiled = (chart.value ?? recent).runs.filter((run) => run.has_stacks);
  const pair = choosePair(profiled, change, params);

  // The point clicked last is kept, so that two clicks choose a pair.
  const choosePoint = (run: Run) => {
    const other = Number(params.get("clicked") ?? pair?.before);
    const [before, after] = profiled.filter((each) => [run.run, other].includes(each.run));
    const both: ParamChanges =
      before && after ? { before: `${before.run}`, after: `${after.run}` } : {};
    setParams({ ...both, clicked: `${run.run}`, zoom: "" });
  };
  const chooseChange = ({ from, to }: Change, { id }: { id: number }) =>
    setParams({ figure: `${id}`, before: `${from.run}`, after: `${to.run}`, zoom: "" });

  return (
    <>
      {check.changes.length > 0 && <Changes changes={check.changes} onChoose={chooseChange} />}
      <section class="charted">
        <h2 class="clip">{track && <FigureName figure={track} />}</h2>
        <Loaded resource={chart} what="Loading the chart">
          {({ runs }) =>
            track ? (
              <Chart
                {...{ runs, track }}
                changes={check.changes}
                chosen={pair ? [pair.before, pair.after] : []}
                onChoose={choosePoint}
              />
            ) : (
              <p class="notice">These runs lack that figure.</p>
            )
          }
        </Loaded>
      </section>
      <Figures
        tracks={tracks}
        chosen={figure}
        onChoose={({ id }) => setParams({ figure: `${id}` })}
      />
      {pair && <Difference runs={profiled} pair={pair} {...address} />}
    </>
  );
}

export function SeriesPage({ check, ...address }: Address & { check: Check }) {
  const recent = useLoaded(`${check.id}`, () => loadHistory(check.id, { last: SPARKLINE_RUNS }));
  return (
    <Loaded resource={recent} what="Loading the figures">
      {(history) => <Overview check={check} recent={history} {...address} />}
    </Loaded>
  );
}
