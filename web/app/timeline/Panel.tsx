/** What is below the tracks: the selected item, or the selected range. */
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import type { ProfileData } from "../../flame/data";
import { ProfileView } from "../../flame/ProfileView";
import { apiUrl, type Resource, useResource } from "../../shared/api";
import { Empty, Facts, Segmented } from "../../shared/controls";
import { Loaded } from "../../shared/Loaded";
import { type Section, Sections } from "../../shared/Sections";
import { formatDuration } from "../../shared/units";
import { FindingDetails } from "../explain/Budget";
import type { Explanation } from "../explain/data";
import type { ViewProps } from "../recording";
import type { Details, Place, Range } from "./data";

const FIRST_HEIGHT = 280;
const LEAST_HEIGHT = 80;

interface PanelProps {
  heading: ComponentChildren;
  children: ComponentChildren;
  onZoom: () => void;
  onClose: () => void;
}

function Panel({ heading, children, onZoom, onClose }: PanelProps) {
  const panel = useRef<HTMLElement>(null);
  const [height, setHeight] = useState(FIRST_HEIGHT);
  const resize = (event: PointerEvent) => {
    const bottom = panel.current?.getBoundingClientRect().bottom ?? 0;
    if (event.buttons) setHeight(Math.max(LEAST_HEIGHT, bottom - event.clientY));
  };
  return (
    <aside ref={panel} class="panel" aria-label="Selection" style={{ height: `${height}px` }}>
      <div
        class="grip"
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={resize}
      />
      <div class="toolbar">
        {heading}
        <span class="spacer" />
        <button type="button" class="plain link" onClick={onZoom}>
          Zoom to it (F)
        </button>
        <button type="button" class="plain link" onClick={onClose}>
          Close (Esc)
        </button>
      </div>
      <div class="body">{children}</div>
    </aside>
  );
}

type Actions = Pick<PanelProps, "onZoom" | "onClose">;

interface ItemProps extends Actions {
  item: Resource<Details>;
  onGo: (place: Place) => void;
}

export function ItemPanel({ item, onGo, ...actions }: ItemProps) {
  return (
    <Panel {...actions} heading={<h2 class="clip">{item.value?.name}</h2>}>
      <Loaded resource={item} what="Reading">
        {({ start, dur, facts, args, flows }) => (
          <div class="columns">
            <Facts
              facts={[
                ["Start", `${(start / 1e9).toFixed(6)} s`],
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
    </Panel>
  );
}

type RangeProps = ViewProps & { range: Range; tid: number | undefined };

function queryOf({ start, end, tracks }: Range) {
  return { start, end, tracks: tracks.join(",") };
}

function Totals({ base, range }: RangeProps) {
  const totals = useResource<Section[]>(apiUrl(`${base}/totals`, queryOf(range)));
  return (
    <Loaded resource={totals} what="Adding up">
      {(sections) =>
        sections.length > 0 ? (
          <Sections sections={sections} />
        ) : (
          <Empty title="Nothing here">The selected tracks are empty in this range.</Empty>
        )
      }
    </Loaded>
  );
}

function RangeFlame({ base, range, params, setParams }: RangeProps) {
  const profile = useResource<ProfileData>(apiUrl(`${base}/profile`, queryOf(range)));
  return (
    <Loaded resource={profile} what="Adding up stacks">
      {(data) => <ProfileView {...{ data, params, setParams }} />}
    </Loaded>
  );
}

function Causes({ base, range: { start, end }, tid }: RangeProps) {
  const found = useResource<Explanation>(apiUrl(`${base}/findings`, { thread: tid, start, end }));
  return (
    <Loaded resource={found} what="Looking for causes">
      {({ selection }) => selection && <FindingDetails finding={selection} />}
    </Loaded>
  );
}

const TABS = [
  ["", "Totals", Totals],
  ["flame", "Flame graph", RangeFlame],
  ["causes", "Causes", Causes],
] as const;

export function RangePanel({ onZoom, onClose, ...props }: RangeProps & Actions) {
  const { range, tid, params, setParams } = props;
  const tabs = TABS.filter(([name]) => name !== "causes" || tid !== undefined);
  const [current, , Content] = tabs.find(([name]) => name === params.get("panel")) ?? TABS[0];
  const heading = (
    <>
      <h2>{formatDuration(range.end - range.start)} selected</h2>
      <Segmented
        label="Range"
        choices={tabs.map(([name, label]) => [name, label])}
        value={current}
        onChange={(panel) => setParams({ panel })}
      />
    </>
  );
  return (
    <Panel {...{ heading, onZoom, onClose }}>
      <Content {...props} />
    </Panel>
  );
}
