/** What every canvas drawing needs: sharp pixels, the page's colours, and labels that fit. */

const FONT = '11px Inter, system-ui, -apple-system, "Segoe UI", sans-serif';
const NARROWEST_GLYPH = 3;

/** The colours of theme.css that drawings use. */
export interface Ink {
  dark: boolean;
  page: string;
  line: string;
  text: string;
  muted: string;
  accent: string;
  bad: string;
  warn: string;
}

/** A custom property computes to its source text, so a real property has to resolve it. */
export function readInk(dark: boolean): Ink {
  const probe = document.body.appendChild(document.createElement("span"));
  const read = (name: string) => {
    probe.style.color = `var(--${name})`;
    return getComputedStyle(probe).color;
  };
  const ink = {
    dark,
    page: read("page"),
    line: read("line"),
    text: read("text"),
    muted: read("muted"),
    accent: read("accent"),
    bad: read("bad"),
    warn: read("warn"),
  };
  probe.remove();
  return ink;
}

/** Sizes and clears `canvas`. The result draws in CSS pixels. */
export function beginDrawing(
  canvas: HTMLCanvasElement | null,
  width: number,
  height: number,
): CanvasRenderingContext2D | null {
  const context = canvas?.getContext("2d");
  if (!canvas || !context) return null;
  const ratio = window.devicePixelRatio;
  const [columns, rows] = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== columns || canvas.height !== rows) {
    canvas.width = columns;
    canvas.height = rows;
  }
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = FONT;
  context.textBaseline = "middle";
  context.textAlign = "left";
  return context;
}

/** `text`, cut with an ellipsis to `width`; empty if too little of it would be left. */
export function fitText(context: CanvasRenderingContext2D, text: string, width: number): string {
  let length = Math.min(text.length, Math.ceil(width / NARROWEST_GLYPH));
  while (length > 1 || length === text.length) {
    const label = length === text.length ? text : `${text.slice(0, length)}…`;
    const measured = context.measureText(label).width;
    if (measured <= width) return label;
    length = Math.min(length - 1, Math.floor((length * width) / measured));
  }
  return "";
}

let measurer: CanvasRenderingContext2D | null | undefined;

/** Room enough for a label in the drawings' font, even if it is bold. */
export function labelWidth(text: string): number {
  measurer ??= document.createElement("canvas").getContext("2d");
  if (measurer) measurer.font = `bold ${FONT}`;
  return Math.ceil(measurer?.measureText(text).width ?? 0);
}

/** A stable small number for a name, to vary colours by. */
export function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (hash ^ (hash >>> 15)) >>> 0;
}
