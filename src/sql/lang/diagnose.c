#include "sql/lang/diagnose.h"

#include "base/embedded.h"
#include "base/suggest.h"
#include "codec/escape.h"
#include "sql/lang/catalog.h"

extern const EmbeddedFile sql_perfetto_names[];

enum { MAX_TABLES_SEARCHED = 64, ORDERED_AGGREGATES_SINCE = 3044000 };

static const char *const kind_words[] = {[NAMES_TABLE] = "table",
                                         [NAMES_FUNCTION] = "function",
                                         [NAMES_MACRO] = "macro",
                                         [NAMES_NOTHING] = "module"};

NameKind diagnose_missing_name(const char *message, const char **name)
{
    Bytes rest = bytes_of(message);
    NameKind kind = NAMES_NOTHING;
    if (bytes_eat(&rest, "no such table: ")) {
        bytes_eat(&rest, "main.");
        kind = NAMES_TABLE;
    } else if (bytes_eat(&rest, "no such function: ")) {
        kind = NAMES_FUNCTION;
    }
    *name = (const char *)rest.ptr;
    return kind;
}

/* Finds a name in Perfetto's catalogue. `module` is empty for one that needs no INCLUDE. */
static bool is_perfettos(NameKind kind, const char *name, Bytes *module)
{
    static const char *const suffixes[] = {"", "()", "!"};
    for (Bytes rest = sql_perfetto_names[0].contents; rest.len > 0;) {
        Bytes line = bytes_cut(&rest, '\n');
        if (bytes_starts_with(line, "#"))
            continue;
        *module = bytes_cut(&line, ':');
        if (kind == NAMES_NOTHING) {
            size_t stem = strcspn(name, "*");
            if (name[stem]
                    ? bytes_equal(bytes_take(*module, stem), bytes_take(bytes_of(name), stem))
                    : bytes_is(*module, name))
                return true;
            continue;
        }
        for (Bytes word; (word = bytes_cut_word(&line)).len > 0;)
            if (bytes_is_ignoring_case(bytes_take(word, strlen(name)), name) &&
                bytes_is(bytes_skip(word, strlen(name)), suffixes[kind]))
                return true;
    }
    return false;
}

static void consider_results(SqlEngine *engine, Arena *arena, const char *sql,
                             Suggestion *suggestion)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(engine->db, sql, -1, &statement, NULL);
    connection_finalize_with(arena, statement);
    Value name;
    Error ignored;
    while (statement && sqlite3_step(statement) == SQLITE_ROW &&
           connection_row(statement, &name, 1, &ignored))
        suggest_consider(suggestion, arena_cstring(arena, name.bytes));
}

static bool suggest_name(SqlEngine *engine, NameKind kind, const char *name, Error *err)
{
    Arena *scratch = arena_new(engine->arena);
    Suggestion suggestion = {.typed = bytes_of(name)};
    StringList names = catalog_names(engine, scratch, kind);
    for (size_t i = 0; i < names.len; i++)
        suggest_consider(&suggestion, names.items[i]);
    if (kind == NAMES_TABLE)
        consider_results(engine, scratch, "SELECT name FROM sqlite_master", &suggestion);
    if (kind == NAMES_FUNCTION)
        consider_results(engine, scratch, "SELECT name FROM pragma_function_list", &suggestion);
    if (suggestion.best)
        suggest_hint(&suggestion, err);
    else
        error_hint(err, "SELECT DISTINCT %s FROM sonde_reference lists what there is.",
                   kind == NAMES_NOTHING ? "module" : "name");
    arena_free(scratch);
    return false;
}

bool diagnose_unknown(SqlEngine *engine, const Source *source, const Token *place, NameKind kind,
                      const char *name, Error *err)
{
    Bytes module;
    if (!is_perfettos(kind, name, &module)) {
        error_set(err, ERROR_NOT_FOUND, "no such %s: %s", kind_words[kind], name);
        tokens_point_at(source, place, err);
        return suggest_name(engine, kind, name, err);
    }
    if (kind == NAMES_NOTHING || module.len == 0)
        error_set(err, ERROR_UNSUPPORTED, "Perfetto has the %s %s, but Sonde does not",
                  kind_words[kind], name);
    else
        error_set(err, ERROR_UNSUPPORTED, "Perfetto has the %s %s, in %.*s, but Sonde does not",
                  kind_words[kind], name, BYTES_ARG(module));
    tokens_point_at(source, place, err);
    return error_hint(err, "Run this in Perfetto UI with sonde open, or supply a definition with "
                           "--add-sql-package.");
}

bool diagnose_taken_name(const Statement *statement, Error *err)
{
    error_set(err, ERROR_CORRUPT, "the %s %s already exists",
              kind_words[statement_name_kind(statement)], statement->name);
    tokens_point_at(statement->source, statement->name_token, err);
    return error_hint(err, statement->kind == STATEMENT_SPAN_JOIN
                               ? "Drop it first, or choose another name."
                               : "Use CREATE OR REPLACE, or choose another name.");
}

/* The token that spells the last part of a dotted name, for when SQLite gives no position. */
static const Token *find_name(Arena *arena, Tokens tokens, const char *name)
{
    const char *last = strrchr(name, '.');
    for (size_t i = 0; i < tokens.len; i++)
        if (token_is_name(&tokens.items[i]) &&
            strcasecmp(token_name(arena, &tokens.items[i]), last ? last + 1 : name) == 0)
            return &tokens.items[i];
    return tokens_nth(tokens, SIZE_MAX);
}

/* Considers the columns of each table after FROM, JOIN or a comma, and the statement's aliases. */
static void suggest_column(SqlEngine *engine, Arena *arena, Tokens tokens, const char *name,
                           Error *err)
{
    const char *last = strrchr(name, '.');
    Suggestion suggestion = {.typed = bytes_of(last ? last + 1 : name)};
    size_t searched = 0;
    for (size_t i = 1; i < tokens.len && searched < MAX_TABLES_SEARCHED; i++) {
        const Token *token = &tokens.items[i];
        if (token_is_name(token) && token_is(token - 1, "AS"))
            suggest_consider(&suggestion, token_name(arena, token));
        if (!token_is_name(token) || !token_is_any(token - 1, "FROM JOIN ,"))
            continue;
        Out *sql = out_to_memory(arena);
        out_text(sql, "SELECT name FROM pragma_table_info(");
        escape_sql_text(sql, bytes_of(token_name(arena, token)));
        out_text(sql, ")");
        consider_results(engine, arena, out_cstring(sql), &suggestion);
        searched++;
    }
    if (bytes_starts_with(suggestion.typed, "‘") || bytes_starts_with(suggestion.typed, "“"))
        error_hint(err, "Those are typographic quotes. Put text between plain ones: 'like this'.");
    else if (suggestion.best && !bytes_is_ignoring_case(suggestion.typed, suggestion.best))
        suggest_hint(&suggestion, err);
}

bool diagnose_statement(SqlEngine *engine, const Source *source, Tokens tokens, const Token *place,
                        Error *err)
{
    Arena *scratch = arena_new(engine->arena);
    const char *message = arena_cstring(scratch, bytes_of(err->message));
    const char *name;
    NameKind kind = diagnose_missing_name(message, &name);
    Bytes column = bytes_of(message);
    bool is_column = bytes_eat(&column, "no such column: ");

    if (kind != NAMES_NOTHING) {
        diagnose_unknown(engine, source, find_name(scratch, tokens, name), kind, name, err);
    } else if (is_column) {
        name = (const char *)column.ptr;
        tokens_point_at(source, place ? place : find_name(scratch, tokens, name), err);
        suggest_column(engine, scratch, tokens, name, err);
    } else if (place || strcmp(message, "incomplete input") == 0) {
        tokens_point_at(source, place ? place : &tokens.items[tokens.len - 1], err);
        if (bytes_contains(bytes_of(message), "‘") || bytes_contains(bytes_of(message), "’"))
            error_hint(err, "Use plain quotes instead of typographic ones: 'like this'.");
        if (place && token_is(place, "ORDER") &&
            sqlite3_libversion_number() < ORDERED_AGGREGATES_SINCE)
            error_hint(err,
                       "SQLite %s has no ORDER BY inside an aggregate: sort in a subquery instead.",
                       sqlite3_libversion());
    } else {
        tokens_point_at(source, tokens.items, err);
        if (strcmp(message, "no query solution") == 0)
            error_hint(err, "A table function needs its arguments, as in ancestor_slice(s.id), "
                            "from a table that can be read before it.");
    }
    arena_free(scratch);
    return false;
}
