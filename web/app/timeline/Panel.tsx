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
import type { ViewProps } from "../recording";
import type { Details, Place } from "./data";
import type { Range } from "./TrackPane";

const FIRST_HEIGHT = 250;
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
                  flow.direction === "in" ? "Comes from" : "Leads to",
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

const TABS = [
  ["", "Totals"],
  ["flame", "Flame graph"],
] as const;

export function RangePanel(props: ViewProps & Actions & { range: Range }) {
  const { base, range, params, setParams, onZoom, onClose } = props;
  const flame = params.get("panel") === "flame";
  const query = { start: range.start, end: range.end, tracks: range.tracks.join(",") };
  const totals = useResource<Section[]>(flame ? undefined : apiUrl(`${base}/totals`, query));
  const profile = useResource<ProfileData>(flame ? apiUrl(`${base}/profile`, query) : undefined);
  const heading = (
    <>
      <h2>{formatDuration(range.end - range.start)} selected</h2>
      <Segmented
        label="Range"
        choices={TABS}
        value={flame ? "flame" : ""}
        onChange={(panel) => setParams({ panel })}
      />
    </>
  );
  return (
    <Panel {...{ heading, onZoom, onClose }}>
      {flame ? (
        <Loaded resource={profile} what="Adding up stacks">
          {(data) => <ProfileView {...{ data, params, setParams }} />}
        </Loaded>
      ) : (
        <Loaded resource={totals} what="Adding up">
          {(sections) =>
            sections.length > 0 ? (
              <Sections sections={sections} />
            ) : (
              <Empty title="Nothing here">The selected tracks are empty in this range.</Empty>
            )
          }
        </Loaded>
      )}
    </Panel>
  );
}
