/** What is known of the selected item or range. */
import type { FunctionComponent } from "preact";
import type { ProfileData } from "../../flame/data";
import { ProfileView } from "../../flame/ProfileView";
import { apiUrl, useResource } from "../../shared/api";
import { Empty, Facts, Segmented } from "../../shared/controls";
import { Loaded } from "../../shared/Loaded";
import { type Section, Sections } from "../../shared/Sections";
import { formatDuration } from "../../shared/units";
import { FindingDetails } from "../explain/Budget";
import type { Explanation } from "../explain/data";
import type { ViewProps } from "../recording";
import { CriticalPath } from "./CriticalPath";
import { formatTime, type Place } from "./data";
import { Panel } from "./Panel";
import type { Selection } from "./selection";

export interface TabProps extends ViewProps {
  selection: Selection;
  onGo: (place: Place) => void;
}

function ItemDetails({ selection: { item }, onGo }: TabProps) {
  if (!item) return null;
  return (
    <Loaded resource={item} what="Reading">
      {({ start, dur, facts, args, flows }) => (
        <div class="columns">
          <Facts
            facts={[
              ["Start", formatTime(start)],
              ...(dur > 0 ? [["Duration", formatDuration(dur)] as const] : []),
              ...facts,
            ]}
          />
          {args.length > 0 && <Facts facts={args} />}
          {flows.length > 0 && (
            <Facts
              facts={flows.map((flow) => [
                flow.label,
                <span key={flow.id}>
                  <button type="button" class="plain link" onClick={() => onGo(flow)}>
                    {flow.name}
                  </button>{" "}
                  <span class="muted">{flow.where}</span>
                </span>,
              ])}
            />
          )}
        </div>
      )}
    </Loaded>
  );
}

function queryOf({ span, range }: Selection) {
  return { start: span?.start, end: span?.end, tracks: range?.tracks.join(",") };
}

function Totals({ base, selection }: TabProps) {
  const totals = useResource<Section[]>(apiUrl(`${base}/totals`, queryOf(selection)));
  return (
    <Loaded resource={totals} what="Adding up">
      {(sections) =>
        sections.length > 0 ? (
          <Sections sections={sections} />
        ) : (
          <Empty title="Nothing here">Drag across tracks to add up what they hold.</Empty>
        )
      }
    </Loaded>
  );
}

function RangeFlame({ base, selection, params, setParams }: TabProps) {
  const profile = useResource<ProfileData>(apiUrl(`${base}/profile`, queryOf(selection)));
  return (
    <Loaded resource={profile} what="Adding up stacks">
      {(data) => <ProfileView {...{ data, params, setParams }} />}
    </Loaded>
  );
}

function Causes({ base, selection: { span, thread } }: TabProps) {
  const query = { thread: thread?.tid, start: span?.start, end: span?.end };
  const found = useResource<Explanation>(apiUrl(`${base}/findings`, query));
  return (
    <Loaded resource={found} what="Looking for causes">
      {({ selection }) => selection && <FindingDetails finding={selection} />}
    </Loaded>
  );
}

type Tab = readonly [name: string, label: string, Content: FunctionComponent<TabProps>];

function tabsOf({ item, range, span, thread }: Selection): [Tab, ...Tab[]] {
  const tabs: [Tab, ...Tab[]] = [item ? ["", "Details", ItemDetails] : ["", "Totals", Totals]];
  if (range?.tracks.length) tabs.push(["flame", "Flame graph", RangeFlame]);
  if (!thread || !span || span.end === span.start) return tabs;
  tabs.push(["causes", "Causes", Causes]);
  if (thread.hasStates) tabs.push(["path", "Critical path", CriticalPath]);
  return tabs;
}

interface Props extends TabProps {
  onZoom: () => void;
  onMark: () => void;
  onClose: () => void;
}

export function SelectionPanel({ onZoom, onMark, onClose, ...props }: Props) {
  const { selection, params, setParams } = props;
  const { item, range } = selection;
  const tabs = tabsOf(selection);
  const [current, , Content] = tabs.find(([name]) => name === params.get("panel")) ?? tabs[0];
  const title = range ? `${formatDuration(range.end - range.start)} selected` : item?.value?.name;
  const action = (label: string, onClick: () => void) => (
    <button type="button" class="plain link" onClick={onClick}>
      {label}
    </button>
  );
  const toolbar = (
    <>
      <h2 class="clip" title={title}>
        {title}
      </h2>
      {tabs.length > 1 && (
        <Segmented
          label="Show"
          choices={tabs.map(([name, label]) => [name, label])}
          value={current}
          onChange={(panel) => setParams({ panel })}
        />
      )}
      <span class="spacer" />
      {action("Mark (M)", onMark)}
      {action("Zoom to it (F)", onZoom)}
      {action("Close (Esc)", onClose)}
    </>
  );
  return (
    <Panel label="Selection" toolbar={toolbar}>
      <div class="body">
        <Content {...props} />
      </div>
    </Panel>
  );
}
