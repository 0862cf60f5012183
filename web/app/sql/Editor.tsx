import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  completionKeymap,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { SQLite } from "@codemirror/lang-sql";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { Compartment } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder, tooltips } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useLayoutEffect, useRef } from "preact/hooks";
import { completions, type SchemaEntry } from "./completion";

const HIGHLIGHT = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.number, color: "var(--warn)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

const THEME = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "12.5px / 1.6 var(--mono)" },
  ".cm-content": { caretColor: "var(--text)", padding: "8px 0" },
  ".cm-placeholder": { color: "var(--muted)" },
  ".cm-gutters": { background: "none", border: "none", color: "var(--muted)", padding: "0 6px" },
  ".cm-tooltip": { background: "var(--raised)", border: "1px solid var(--line-strong)" },
  ".cm-completionDetail": { color: "var(--muted)", fontStyle: "normal" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": {
    background: "var(--accent-wash)",
    color: "var(--text)",
  },
});

/** Enter makes a new line, even while something is on offer. */
const COMPLETION_KEYS = [
  { key: "Tab", run: acceptCompletion },
  ...completionKeymap.filter(({ key }) => key !== "Enter"),
];

function completing(schema: SchemaEntry[]) {
  return autocompletion({ icons: false, defaultKeymap: false, override: completions(schema) });
}

/** Typing over coloured text makes Chromium add an inline style, which the content policy reports. */
const TYPE_OVER = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || data === null || view.state.selection.main.empty)
      return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type" });
    return true;
  },
});

interface Props {
  text: string;
  schema: SchemaEntry[] | undefined;
  /** Is kept as the selected text. */
  selection: { current: string };
  /** Each new object selects its text, if the editor holds that. */
  toSelect: { text: string } | undefined;
  onChange: (text: string) => void;
  onRun: () => void;
}

export function Editor(props: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const completion = useRef(new Compartment());
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    // In a shadow root the editor adopts its style sheets, which a strict content policy allows.
    const root = host.current?.attachShadow({ mode: "open" });
    const run = () => {
      latest.current.onRun();
      return true;
    };
    const editor = new EditorView({
      root,
      parent: root,
      extensions: [
        keymap.of([
          { key: "Mod-Enter", run },
          { key: "Ctrl-Enter", run },
          ...COMPLETION_KEYS,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        [history(), TYPE_OVER, lineNumbers(), bracketMatching(), closeBrackets()],
        [completion.current.of(completing([])), tooltips({ position: "fixed" })],
        placeholder("select name, count(*) from slice group by name"),
        [THEME, syntaxHighlighting(HIGHLIGHT), SQLite.language],
        EditorView.contentAttributes.of({ "aria-label": "SQL" }),
        EditorView.updateListener.of((update) => {
          const { from, to } = update.state.selection.main;
          latest.current.selection.current = update.state.sliceDoc(from, to);
          if (update.docChanged) latest.current.onChange(update.state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    editor.focus();
    return () => editor.destroy();
  }, []);

  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor || editor.state.doc.toString() === props.text) return;
    editor.dispatch({
      changes: { from: 0, to: editor.state.doc.length, insert: props.text },
      selection: { anchor: 0 },
    });
  }, [props.text]);

  useLayoutEffect(() => {
    const wanted = props.toSelect?.text;
    const anchor = wanted ? (view.current?.state.doc.toString().indexOf(wanted) ?? -1) : -1;
    if (!wanted || anchor < 0) return;
    const selection = { anchor, head: anchor + wanted.length };
    view.current?.dispatch({ selection, scrollIntoView: true });
  }, [props.toSelect]);

  useLayoutEffect(() => {
    view.current?.dispatch({
      effects: completion.current.reconfigure(completing(props.schema ?? [])),
    });
  }, [props.schema]);

  return <div ref={host} class="editor" />;
}
