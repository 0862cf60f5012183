/** The chain of threads that the selected one was waiting for. */
import { apiUrl, useResource } from "../../shared/api";
import { Empty } from "../../shared/controls";
import { Loaded } from "../../shared/Loaded";
import { formatDuration, formatShare, plural } from "../../shared/units";
import { addTrack, type NewItem } from "./added";
import { formatTime, type Place } from "./data";
import type { TabProps } from "./SelectionPanel";

type Step = Place & { where: string };

interface Path {
  steps: Step[];
  /** Whether the path goes on after its last step. */
  more: boolean;
}

interface Part {
  time: number;
  count: number;
  longest: Step;
}

/** By thread and state, longest first. */
function partsOf(steps: Step[]): Part[] {
  const parts = new Map<string, Part>();
  for (const step of steps) {
    const key = `${step.track} ${step.name}`;
    const { time, count, longest } = parts.get(key) ?? { time: 0, count: 0, longest: step };
    parts.set(key, {
      time: time + step.dur,
      count: count + 1,
      longest: step.dur > longest.dur ? step : longest,
    });
  }
  return [...parts.values()].sort((a, b) => b.time - a.time);
}

function itemOf(step: Step): NewItem {
  const { where, start, dur } = step;
  return { name: where, start, dur, flows: [{ ...step, direction: "out", label: "State" }] };
}

function Parts({ steps, more, workspace, selection, onGo }: Path & TabProps) {
  const whole = steps.reduce((sum, { dur }) => sum + dur, 0);
  const { start = 0, end = 0 } = selection.span ?? {};
  const name = `Critical path of ${selection.thread?.tid}, ${formatTime(start)} to ${formatTime(end)}`;
  const show = () => addTrack(workspace.addedTracks, name, steps.map(itemOf));
  return (
    <section class="sections" aria-label="Critical path">
      <p class="muted">
        While a thread waits, the time goes to the thread that woke it.{" "}
        {more ? "Only the first " : ""}
        {plural(steps.length, "step")}, over {formatDuration(whole)}.{" "}
        <button type="button" class="plain link" onClick={show}>
          Show as a track
        </button>
      </p>
      <table class="data">
        <thead>
          <tr>
            <th class="number" colSpan={2}>
              Time
            </th>
            <th class="number">Steps</th>
            <th>State</th>
            <th>Thread</th>
          </tr>
        </thead>
        <tbody>
          {partsOf(steps).map(({ time, count, longest }) => (
            <tr key={longest.id}>
              <td class="number">{formatDuration(time)}</td>
              <td class="number muted">{formatShare(time, whole)}</td>
              <td class="number">{count}</td>
              <td>
                <button
                  type="button"
                  class="plain link"
                  title="Go to the longest"
                  onClick={() => onGo(longest)}
                >
                  {longest.name}
                </button>
              </td>
              <td>{longest.where}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

export function CriticalPath(props: TabProps) {
  const { span, thread } = props.selection;
  const query = { utid: thread?.utid, start: span?.start, end: span?.end };
  const path = useResource<Path>(apiUrl(`${props.base}/critical-path`, query));
  return (
    <Loaded resource={path} what="Following wakers">
      {(value) =>
        value.steps.length > 0 ? (
          <Parts {...props} {...value} />
        ) : (
          <Empty title="No states were recorded here" />
        )
      }
    </Loaded>
  );
}
