/** What the editor offers: tables, a table's columns after its name or alias, and modules. */
import { type CompletionSource, completeFromList, ifNotIn } from "@codemirror/autocomplete";
import { keywordCompletionSource, SQLite, schemaCompletionSource } from "@codemirror/lang-sql";

/** A table, view, function, macro or module of the reference. */
export interface SchemaEntry {
  kind: string;
  /** What to include for it. Empty if it is built in. */
  module: string;
  name: string;
  columns: string[];
}

const MODULE_NAME = /(?<=\binclude\s+perfetto\s+module\s+)[\w.]*$/i;
const AFTER_DOT = /\w\.\w*$/;
const NOT_CODE = ["String", "LineComment", "BlockComment"];

export function completions(schema: SchemaEntry[]): CompletionSource[] {
  const isTable = ({ kind }: SchemaEntry) => kind === "table" || kind === "view";
  const modules = schema
    .filter(({ kind }) => kind === "module")
    .map(({ module }) => ({ label: module }));
  const tables = schema
    .filter(isTable)
    .map(({ name, module, columns }) => [
      name,
      { self: { label: name, detail: module, boost: module ? 1 : 2 }, children: columns },
    ]);
  const functions = schema.filter((entry) => !isTable(entry) && entry.kind !== "module");
  const words = completeFromList([
    ...functions.map(({ name, module }) => ({ label: name, detail: module })),
    ...[...new Set(schema.flatMap(({ columns }) => columns))].map((label) => ({ label })),
  ]);

  const ofModules: CompletionSource = (context) => {
    const typed = context.matchBefore(MODULE_NAME);
    return typed && { from: typed.from, options: modules, validFor: /^[\w.]*$/ };
  };
  const except = (source: CompletionSource, ...places: RegExp[]): CompletionSource =>
    ifNotIn(NOT_CODE, (context) =>
      places.some((place) => context.matchBefore(place)) ? null : source(context),
    );
  return [
    ofModules,
    except(
      schemaCompletionSource({ dialect: SQLite, schema: Object.fromEntries(tables) }),
      MODULE_NAME,
    ),
    except(words, MODULE_NAME, AFTER_DOT),
    except(keywordCompletionSource(SQLite), MODULE_NAME, AFTER_DOT),
  ];
}
