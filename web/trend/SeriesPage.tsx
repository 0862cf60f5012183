import { ProfileView } from "../flame/ProfileView";
import { useLoaded } from "../shared/api";
import { Select } from "../shared/controls";
import type { ParamChanges, SetParams } from "../shared/hooks";
import { Loaded } from "../shared/Loaded";
import { Chart } from "./Chart";
import {
  type Change,
  type Check,
  type History,
  isSnapshot,
  loadHistory,
  loadStacks,
  type Run,
} from "./data";
import { differenceOf, makeComparable } from "./difference";
import { FunctionChanges } from "./FunctionChanges";
import { isHeadline, runName, stands } from "./figures";
import { Changes, FigureName, Figures, SPARKLINE_RUNS } from "./tables";

export interface Address {
  params: URLSearchParams;
  setParams: SetParams;
}

interface Pair {
  before: number;
  after: number;
}

/** What the address says, or else the two sides of a change, or else the newest two runs. A run
 * that was asked for is never swapped for one of another commit. */
function choosePair(runs: Run[], change: Change | undefined, params: URLSearchParams): Pair {
  const side = (name: keyof Pair, usual: Run | undefined) =>
    params.has(name) ? Number(params.get(name)) : ((usual && profiledRunOf(runs, usual)) ?? 0);
  return {
    before: side("before", change?.from ?? runs.at(-2)),
    after: side("after", change?.to ?? runs.at(-1)),
  };
}

/** A commit's first run may hold only values, and a later one the profile. */
function profiledRunOf(profiled: Run[], run: Run): number {
  const other =
    !run.has_stacks && run.commit !== "" && profiled.find((each) => each.commit === run.commit);
  return (other || run).run;
}

function Difference({ runs, pair, ...address }: Address & { runs: Run[]; pair: Pair }) {
  const isHeld = (id: number) => runs.some(({ run }) => run === id);
  const isComplete = isHeld(pair.before) && isHeld(pair.after);
  const data = useLoaded(isComplete ? `${pair.before} ${pair.after}` : undefined, async () => {
    const loaded = await Promise.all([loadStacks(pair.before), loadStacks(pair.after)]);
    const [before, after] = makeComparable(...loaded);
    return { before, after, profile: differenceOf(before, after) };
  });
  const choices = runs.map(
    (run) => [`${run.run}`, `${runName(run)} · ${run.time.slice(0, 10)}`] as const,
  );
  const picker = (side: keyof Pair, label: string) => (
    <Select
      label={label}
      choices={isHeld(pair[side]) ? choices : [[`${pair[side]}`, "Choose a run"], ...choices]}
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
      {!isComplete ? (
        <p class="notice">
          There are no call stacks here of the runs that were asked for. Choose others.
        </p>
      ) : (
        <Loaded resource={data} what="Comparing">
          {({ profile, ...sides }) => (
            <ProfileView
              data={profile}
              {...address}
              table={
                <FunctionChanges
                  {...sides}
                  search={address.params.get("search") ?? ""}
                  onSearch={(search) => address.setParams({ search }, "replace")}
                />
              }
            />
          )}
        </Loaded>
      )}
    </section>
  );
}

function Overview({ check, recent, ...address }: Address & { check: Check; recent: History }) {
  const { params, setParams } = address;
  const change =
    check.changes.find(({ status }) => status === "regression") ??
    check.changes.find(stands) ??
    check.changes[0];
  const usual = change?.figures[0] ?? recent.figures.find(isHeadline) ?? recent.figures[0];
  const figure = Number(params.get("figure") ?? usual?.id);
  const chart = useLoaded(`${check.id} ${figure}`, () =>
    loadHistory(check.id, { figure_id: figure }),
  );
  const track = chart.value?.figures.find(({ id }) => id === figure);
  const { runs } = chart.value ?? recent;
  const profiled = runs.filter((run) => run.has_stacks);
  const pair = choosePair(profiled, change, params);
  const isHeld = (id: number) => runs.some(({ run }) => run === id);
  const asked = ["before", "after"].flatMap((side) => params.getAll(side).map(Number));
  const isTooOld =
    isSnapshot && !(asked.length > 0 ? asked : change ? [change.from.run] : []).every(isHeld);

  // The point clicked last is kept, so that two clicks choose a pair.
  const choosePoint = (run: Run) => {
    const other = Number(params.get("clicked") ?? pair.before);
    const [before, after] = profiled.filter((each) => [run.run, other].includes(each.run));
    const both: ParamChanges =
      before && after ? { before: `${before.run}`, after: `${after.run}` } : {};
    setParams({ ...both, clicked: `${run.run}`, zoom: "" });
  };
  const chooseChange = ({ from, to }: Change, { id }: { id: number }) =>
    setParams({
      figure: `${id}`,
      before: `${profiledRunOf(profiled, from)}`,
      after: `${profiledRunOf(profiled, to)}`,
      zoom: "",
    });

  return (
    <>
      {check.changes.length > 0 && <Changes changes={check.changes} onChoose={chooseChange} />}
      {isTooOld && (
        <p class="notice">
          That change is older than the {runs.length} runs in this file, so the chart does not show
          it. Write the file with a larger --last.
        </p>
      )}
      <section class="charted">
        <h2 class="clip">{track && <FigureName figure={track} />}</h2>
        <Loaded resource={chart} what="Loading the chart">
          {() =>
            track ? (
              <Chart
                {...{ runs, track }}
                changes={check.changes}
                chosen={[pair.before, pair.after]}
                onChoose={choosePoint}
              />
            ) : (
              <p class="notice">These runs lack that figure.</p>
            )
          }
        </Loaded>
      </section>
      <Figures
        history={recent}
        chosen={figure}
        onChoose={({ id }) => setParams({ figure: `${id}` })}
      />
      {profiled.length > 1 && <Difference runs={profiled} pair={pair} {...address} />}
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
