import { type Fact, Facts } from "../shared/controls";
import { formatChange, formatInteger, formatShare, formatValue } from "../shared/units";
import { originLabel } from "./colors";
import { functionName, libraryPath, type Measure, type ProfileData } from "./data";
import { type CallNode, NO_FUNCTION } from "./tree";

/** A weight with its unit, or with what it counts. */
export function formatWeight(weight: number, { unit, label }: Measure): string {
  return unit === "count"
    ? `${formatValue(weight, unit)} ${label.toLowerCase()}`
    : formatValue(weight, unit);
}

interface Props {
  data: ProfileData;
  measure: Measure;
  node: CallNode;
  whole: number;
  bottomUp: boolean;
  /** Whether the tree starts at a function in focus. */
  focused: boolean;
}

function nodeFacts({ measure, node, whole, bottomUp, focused }: Props): Fact[] {
  if (measure.rows.baseline) {
    const change = node.weight - node.baseline;
    const relative = node.baseline > 0 ? formatShare(change, node.baseline) : "new";
    return [
      ["Before", formatWeight(node.baseline, measure)],
      ["After", formatWeight(node.weight, measure)],
      ["Change", `${formatChange(change, measure.unit)} · ${relative}`],
    ];
  }
  const withShare = (part: number) =>
    `${formatWeight(part, measure)} · ${formatShare(part, whole)}`;
  const facts: Fact[] = bottomUp
    ? [
        [
          node.depth > 1 ? "Through this caller" : focused ? "Total" : "Self",
          withShare(node.weight),
        ],
      ]
    : [
        ["Total", withShare(node.weight)],
        ["Self", withShare(node.self)],
      ];
  if (measure.rows.samples) facts.push(["Samples", formatInteger(node.samples)]);
  return facts;
}

/** What the tooltip says of a box. */
export function NodeDetails(props: Props) {
  const { data, node } = props;
  const whose = [originLabel(data.functions.origin[node.fn] ?? 0), libraryPath(data, node.fn)];
  return (
    <>
      <strong>{functionName(data, node.fn)}</strong>
      {node.fn !== NO_FUNCTION && <p class="muted">{whose.filter(Boolean).join(" · ")}</p>}
      <Facts facts={nodeFacts(props)} />
      {!props.bottomUp &&
        !props.focused &&
        node.depth === 1 &&
        props.measure.false_roots.includes(node.fn) && (
          <p class="bad">Broken stack: its callers could not be unwound.</p>
        )}
    </>
  );
}
