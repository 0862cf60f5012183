import { fitText, type Ink } from "../shared/canvas";
import { formatInteger } from "../shared/units";
import { changeColor, foundColor, neutralColor, originColor } from "./colors";
import { functionName, type ProfileData } from "./data";
import { type Box, ROW_HEIGHT } from "./layout";
import { shorterNames } from "./names";
import { type CallNode, NO_FUNCTION } from "./tree";

const LABEL_PADDING = 4;
const NARROWEST_LABELLED = 26;

export interface Scene {
  data: ProfileData;
  rows: Box[][];
  zoom: CallNode;
  rootLabel: string;
  /** Outermost functions to mark as the ends of broken stacks. */
  falseRoots: number[] | undefined;
  found: boolean[] | undefined;
  differential: boolean;
  ink: Ink;
}

function boxColor({ data, found, differential, ink }: Scene, node: CallNode): string {
  if (node.fn === NO_FUNCTION) return neutralColor(ink.dark);
  if (found?.[node.fn]) return foundColor(ink.dark);
  if (differential) return changeColor(node.weight, node.baseline, ink.dark);
  return originColor(data.functions.origin[node.fn] ?? 0, ink.dark, functionName(data, node.fn));
}

function label(context: CanvasRenderingContext2D, name: string, width: number): string {
  let text = name;
  for (text of shorterNames(name)) {
    if (text.length < width / 3 && context.measureText(text).width <= width) return text;
  }
  return fitText(context, text, width);
}

function paintBox(context: CanvasRenderingContext2D, scene: Scene, box: Box, y: number): void {
  const { node, x, width } = box;
  const receded = node.depth < scene.zoom.depth || (scene.found && !scene.found[node.fn]);
  context.globalAlpha = receded ? 0.45 : 1;
  context.fillStyle = boxColor(scene, node);
  context.fillRect(x, y, width > 2 ? width - 1 : width * 0.8, ROW_HEIGHT - 1);
  if (node.depth === 1 && scene.falseRoots?.includes(node.fn)) {
    context.fillStyle = scene.ink.bad;
    context.fillRect(x, y, Math.max(width - 1, 1), 2);
  }
  if (width < NARROWEST_LABELLED) return;

  const room = width - 2 * LABEL_PADDING;
  const text =
    node.fn === NO_FUNCTION
      ? fitText(context, scene.rootLabel, room)
      : label(context, functionName(scene.data, node.fn), room);
  context.globalAlpha = receded ? 0.7 : 1;
  context.fillStyle = scene.ink.dark ? "#f4f6fa" : "#14171d";
  context.fillText(text, x + LABEL_PADDING, y + ROW_HEIGHT / 2);
}

function paintCrowd(context: CanvasRenderingContext2D, { ink }: Scene, { crowd }: Box, y: number) {
  if (!crowd) return;
  context.globalAlpha = 1;
  context.fillStyle = neutralColor(ink.dark);
  context.fillRect(crowd.x, y, crowd.width - 1, ROW_HEIGHT - 1);
  if (crowd.width < NARROWEST_LABELLED) return;
  const text = `${formatInteger(crowd.count)} too narrow to draw`;
  context.fillStyle = ink.muted;
  context.fillText(
    fitText(context, text, crowd.width - 2 * LABEL_PADDING),
    crowd.x + LABEL_PADDING,
    y + ROW_HEIGHT / 2,
  );
}

/** Paints the rows between `top` and `top + height`. */
export function paintIcicle(
  context: CanvasRenderingContext2D,
  scene: Scene,
  top: number,
  height: number,
): void {
  const last = Math.ceil((top + height) / ROW_HEIGHT);
  for (let depth = Math.floor(top / ROW_HEIGHT); depth <= last; depth++) {
    for (const box of scene.rows[depth] ?? []) {
      paintBox(context, scene, box, depth * ROW_HEIGHT - top);
    }
    for (const parent of scene.rows[depth - 1] ?? []) {
      paintCrowd(context, scene, parent, depth * ROW_HEIGHT - top);
    }
  }
  context.globalAlpha = 1;
}
