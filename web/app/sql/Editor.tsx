import { autocompletion, closeBrackets, completeFromList } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { SQLite, sql } from "@codemirror/lang-sql";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { Compartment } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder, tooltips } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useLayoutEffect, useRef } from "preact/hooks";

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
  ".cm-tooltip-autocomplete ul li[aria-selected]": {
    background: "var(--accent-wash)",
    color: "var(--text)",
  },
});

function language(names: string[]) {
  const support = sql({ dialect: SQLite });
  const options = names.map((label) => ({ label, boost: 1 }));
  return [support, support.language.data.of({ autocomplete: completeFromList(options) })];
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
  /** Tables, columns and functions to complete. */
  names: string[] | undefined;
  onChange: (text: string) => void;
  onRun: (text: string) => void;
}

export function Editor(props: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const dialect = useRef(new Compartment());
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    // In a shadow root the editor adopts its style sheets, which a strict content policy allows.
    const root = host.current?.attachShadow({ mode: "open" });
    const run = ({ state }: EditorView) => {
      const { from, to, empty } = state.selection.main;
      latest.current.onRun(empty ? state.doc.toString() : state.sliceDoc(from, to));
      return true;
    };
    const editor = new EditorView({
      root,
      parent: root,
      extensions: [
        keymap.of([
          { key: "Mod-Enter", run },
          { key: "Ctrl-Enter", run },
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        [history(), TYPE_OVER, lineNumbers(), bracketMatching(), closeBrackets()],
        [autocompletion({ icons: false }), tooltips({ position: "fixed" })],
        placeholder("select name, count(*) from slice group by name"),
        [THEME, syntaxHighlighting(HIGHLIGHT), dialect.current.of(language([]))],
        EditorView.contentAttributes.of({ "aria-label": "SQL" }),
        EditorView.updateListener.of((update) => {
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
    editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: props.text } });
  }, [props.text]);

  useLayoutEffect(() => {
    view.current?.dispatch({ effects: dialect.current.reconfigure(language(props.names ?? [])) });
  }, [props.names]);

  return <div ref={host} class="editor" />;
}
