#include "sql/lang/catalog.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/os/file.h"
#include "base/path.h"
#include "codec/utf8.h"
#include "codec/wildcard.h"
#include "sql/lang/define.h"
#include "sql/lang/diagnose.h"
#include "sql/table/native.h"
#include "sql/table/vtab.h"

extern const EmbeddedFile sql_prelude_files[], sql_module_files[];

/* Where a script has taken a built-in name, built-in SQL finds the original behind this. */
#define ORIGINAL_PREFIX "__sonde_"

enum { MAX_MODULE_SIZE = 64 * 1024 * 1024, MAX_PENDING = 100 };

/* "android/startup/startups.sql" is android.startup.startups. */
static void add_module(SqlEngine *engine, ModuleKind kind, const char *path, Source source)
{
    char *name =
        arena_cstring(engine->arena, bytes_take(bytes_of(path), strlen(path) - strlen(".sql")));
    for (char *at = name; *at; at++)
        if (os_is_separator(*at))
            *at = '.';
    Module *module = ARENA_NEW(engine->arena, Module);
    *module = (Module){.kind = kind, .name = name, .source = source};
    module->source.name = source.name ? source.name : name;
    VEC_PUSH(engine->arena, &engine->catalog->modules, module);
}

static bool add_package(SqlEngine *engine, const char *given, Error *err)
{
    Arena *arena = engine->arena;
    const char *at_sign = file_is_folder(given) ? NULL : strrchr(given, '@');
    const char *folder =
        at_sign ? arena_printf(arena, "%.*s", (int)(at_sign - given), given) : given;
    const char *resolved = os_resolve(arena, folder);
    StringList paths = {0};
    if (!resolved)
        return error_errno(err, "reading the SQL package %s", folder);
    if (!file_list_tree(arena, resolved, &paths, err))
        return error_wrap(err, "reading the SQL package %s", folder);
    Bytes package = at_sign ? bytes_of(at_sign + 1) : path_last_name(resolved);

    size_t before = engine->catalog->modules.len;
    for (size_t i = 0; i < paths.len; i++) {
        Bytes path = bytes_of(paths.items[i]);
        Bytes text;
        if (path.len < strlen(".sql") ||
            !bytes_is_ignoring_case(bytes_skip(path, path.len - strlen(".sql")), ".sql") ||
            bytes_starts_with(path_last_name(paths.items[i]), "."))
            continue;
        if (!file_read(arena, paths.items[i], MAX_MODULE_SIZE, &text, err))
            return false;
        const char *inside = paths.items[i] + strlen(resolved);
        add_module(engine, MODULE_USER, arena_printf(arena, "%.*s%s", BYTES_ARG(package), inside),
                   (Source){paths.items[i], utf8_from_saved_text(arena, text)});
    }
    return engine->catalog->modules.len > before ||
           error_set(err, ERROR_NOT_FOUND, "the SQL package %s has no .sql files", folder);
}

bool catalog_open(SqlEngine *engine, Error *err)
{
    engine->catalog = ARENA_NEW(engine->arena, Catalog);
    /* Names are looked up in this order, so a user's module can stand in for a built-in one. */
    for (const EmbeddedFile *file = sql_prelude_files; file->name; file++)
        add_module(engine, MODULE_PRELUDE, file->name, (Source){.text = file->contents});
    for (size_t i = 0; i < engine->options.packages.len; i++)
        if (!add_package(engine, engine->options.packages.items[i], err))
            return false;
    for (const EmbeddedFile *file = sql_module_files; file->name; file++)
        add_module(engine, MODULE_BUILT_IN, file->name, (Source){.text = file->contents});
    return true;
}

bool catalog_parse(SqlEngine *engine, Module *module, Error *err)
{
    if (module->is_parsed)
        return true;
    module->statements.len = 0;
    bool is_closed;
    Bytes rest = module->source.text;
    for (Tokens tokens; (tokens = tokens_next_statement(engine->arena, &rest, &is_closed)).len;) {
        Statement statement;
        if (!statement_parse(engine->arena, &module->source, tokens, &statement, err))
            return false;
        VEC_PUSH(engine->arena, &module->statements, statement);
    }
    return module->is_parsed = true;
}

/* A built-in module names each thing on a line that starts CREATE PERFETTO TABLE, or the like. */
static void list_names(Arena *arena, Module *module)
{
    module->names.len = 0;
    for (Bytes rest = module->source.text; rest.len > 0;) {
        /* Few other lines have this letter, so it is a faster thing to look for than their ends. */
        const uint8_t *found = memchr(rest.ptr, 'C', rest.len);
        rest = bytes_skip(rest, found ? (size_t)(found - rest.ptr) + 1 : rest.len);
        if (!bytes_eat(&rest, "REATE "))
            continue;
        Bytes line = bytes_cut(&rest, '\n'), head = bytes_cut(&line, '(');
        bytes_cut_word(&head);
        bytes_cut_word(&head);
        VEC_PUSH(arena, &module->names, bytes_cut_word(&head));
    }
    module->has_names = true;
}

/* Spares parsing most modules. */
static bool may_define(SqlEngine *engine, Module *module, const char *name)
{
    if (module->kind == MODULE_USER)
        return true;
    if (!module->has_names)
        list_names(engine->arena, module);
    size_t length = strlen(name);
    for (size_t i = 0; i < module->names.len; i++)
        if (module->names.items[i].len == length &&
            bytes_is_ignoring_case(module->names.items[i], name))
            return true;
    return false;
}

/* A fault in a module is reported when that module is used, not when another is looked for. */
static const Statement *find_definition(SqlEngine *engine, NameKind kind, const char *name,
                                        bool only_built_in, Module **owner)
{
    for (size_t i = 0; i < engine->catalog->modules.len; i++) {
        Module *module = *owner = engine->catalog->modules.items[i];
        if ((only_built_in && module->kind == MODULE_USER) || !may_define(engine, module, name))
            continue;
        Error ignored;
        catalog_parse(engine, module, &ignored);
        for (size_t at = 0; at < module->statements.len; at++) {
            const Statement *statement = &module->statements.items[at];
            if (statement_name_kind(statement) == kind && strcasecmp(statement->name, name) == 0)
                return statement;
        }
    }
    return NULL;
}

static bool is_built_in(SqlEngine *engine, const char *name)
{
    Module *owner;
    for (NameKind kind = NAMES_TABLE; kind < NAMES_NOTHING; kind++)
        if (find_definition(engine, kind, name, true, &owner))
            return true;
    return native_find(name) != SIZE_MAX;
}

/* Points references to names that a script has taken at the originals. */
static Tokens avoid_user_names(SqlEngine *engine, Arena *arena, const Statement *statement)
{
    Tokens body = statement->body;
    if (engine->catalog->user_names.len == 0)
        return body;
    Token *tokens = ARENA_ARRAY(arena, Token, body.len);
    for (size_t i = 0; i < body.len; i++) {
        tokens[i] = body.items[i];
        bool is_reference = statement->kind == STATEMENT_SPAN_JOIN
                                ? i == 0 || token_is(&body.items[i - 1], ",")
                                : token_is_any(tokens_nth(body, i - 1), "FROM JOIN") ||
                                      token_is_any(tokens_nth(body, i + 1), ". ( !");
        if (!is_reference || tokens[i].kind != TOKEN_WORD)
            continue;
        const char *name = token_name(arena, &tokens[i]);
        if (names_hold(engine->catalog->user_names, name))
            tokens[i].text = bytes_of(arena_printf(arena, ORIGINAL_PREFIX "%s", name));
    }
    return (Tokens){tokens, body.len};
}

static bool enter(SqlEngine *engine, const char *name, Error *err)
{
    StringList *pending = &engine->catalog->pending;
    if (names_hold(*pending, name))
        return error_set(err, ERROR_CORRUPT, "%s depends on itself", name);
    if (pending->len == MAX_PENDING)
        return error_set(err, ERROR_LIMIT, "modules nest more than %d deep", MAX_PENDING);
    VEC_PUSH(engine->arena, pending, name);
    return true;
}

static bool run_built_in(SqlEngine *engine, Module *module, const Statement *original,
                         const char *name, Error *err)
{
    if (!catalog_parse(engine, module, err))
        return false;
    if (original->kind == STATEMENT_SQLITE)
        return error_set(err, ERROR_CORRUPT, "%s in %s must be a PERFETTO table or view", name,
                         module->name);
    Arena *scratch = arena_new(engine->arena);
    Statement statement = *original;
    statement.name = name;
    statement.body = avoid_user_names(engine, scratch, original);
    bool ok = enter(
        engine,
        arena_printf(scratch, "%s%s", name, statement.kind == STATEMENT_FUNCTION ? "()" : ""), err);
    if (ok) {
        ok = define_run(engine, &statement, true, err);
        engine->catalog->pending.len--;
    }
    arena_free(scratch);
    return ok;
}

static bool include_module(SqlEngine *engine, Module *module, Error *err)
{
    if (module->kind != MODULE_USER || module->is_included)
        return module->is_included = true;
    if (!catalog_parse(engine, module, err) || !enter(engine, module->name, err))
        return false;
    bool ok = true;
    while (ok && module->statements_run < module->statements.len) {
        ok = define_run(engine, &module->statements.items[module->statements_run], false, err);
        module->statements_run += ok;
    }
    engine->catalog->pending.len--;
    return module->is_included = ok;
}

bool catalog_provide(SqlEngine *engine, NameKind kind, const char *name, bool *is_known, Error *err)
{
    bool wants_original = bytes_starts_with(bytes_of(name), ORIGINAL_PREFIX);
    const char *original = name + (wants_original ? strlen(ORIGINAL_PREFIX) : 0);
    size_t native = kind == NAMES_TABLE ? native_find(original) : SIZE_MAX;
    *is_known = true;
    if (native != SIZE_MAX)
        return vtab_declare(native_new(engine, native, wants_original ? name : NULL), err);

    Module *module;
    const Statement *statement = find_definition(engine, kind, original, wants_original, &module);
    if (statement && module->kind != MODULE_USER)
        return run_built_in(engine, module, statement, wants_original ? name : statement->name,
                            err);
    *is_known =
        statement && !module->is_included && !names_hold(engine->catalog->pending, module->name);
    return !*is_known || include_module(engine, module, err);
}

static bool ensure_table(SqlEngine *engine, const char *name, Error *err)
{
    bool is_known;
    const char *type;
    return define_existing_type(engine, name, &type, err) &&
           (type || catalog_provide(engine, NAMES_TABLE, name, &is_known, err));
}

static bool is_listed(const SqlEngine *engine, const char *module_name)
{
    return !module_name || names_hold(engine->catalog->included, module_name);
}

static bool ensure_listed_tables(SqlEngine *engine, Error *err)
{
    for (size_t i = 0; i < native_count(); i++) {
        NativeTable table = native_describe(i);
        if (table.name[0] != '_' && is_listed(engine, table.module) &&
            !ensure_table(engine, table.name, err))
            return false;
    }
    for (size_t i = 0; i < engine->catalog->modules.len; i++) {
        Module *module = engine->catalog->modules.items[i];
        if (module->kind == MODULE_USER || (module->kind != MODULE_PRELUDE && !module->is_included))
            continue;
        if (!catalog_parse(engine, module, err))
            return false;
        for (size_t at = 0; at < module->statements.len; at++) {
            const Statement *statement = &module->statements.items[at];
            if (statement_name_kind(statement) == NAMES_TABLE && statement->name[0] != '_' &&
                !ensure_table(engine, statement->name, err))
                return false;
        }
    }
    return true;
}

bool catalog_prepare_for(SqlEngine *engine, Arena *arena, Tokens tokens, Error *err)
{
    for (size_t i = 0; i < tokens.len; i++) {
        const Token *token = &tokens.items[i];
        if (!token_is_name(token))
            continue;
        Token word = *token;
        if (word.kind == TOKEN_QUOTED)
            word = (Token){.kind = TOKEN_WORD, .text = bytes_of(token_name(arena, token))};
        if (token_is_any(&word, "sqlite_master sqlite_schema table_list pragma_table_list") &&
            !ensure_listed_tables(engine, err))
            return false;
        const Token *table = tokens_nth(tokens, i + 2);
        if (token_is_any(&word, "table_info table_xinfo pragma_table_info pragma_table_xinfo") &&
            (token_is_name(table) || table->kind == TOKEN_STRING) &&
            !ensure_table(engine, token_name(arena, table), err))
            return false;
    }
    return true;
}

static bool matches(const char *pattern, const char *name)
{
    return wildcard_match(bytes_of(pattern), bytes_of(name));
}

bool catalog_include(SqlEngine *engine, const Statement *statement, Error *err)
{
    Catalog *catalog = engine->catalog;
    bool is_pattern = strchr(statement->name, '*');
    bool found = matches("prelude.*", statement->name);
    for (size_t i = 0; i < native_count(); i++) {
        const char *module = native_describe(i).module;
        if (!module || !matches(statement->name, module))
            continue;
        found = true;
        if (!is_listed(engine, module))
            VEC_PUSH(engine->arena, &catalog->included, module);
    }
    for (size_t i = 0; i < catalog->modules.len; i++) {
        Module *module = catalog->modules.items[i];
        if (module->kind == MODULE_PRELUDE || !matches(statement->name, module->name) ||
            (is_pattern && names_hold(catalog->pending, module->name)))
            continue;
        found = true;
        if (!include_module(engine, module, err))
            return tokens_point_at(statement->source, statement->name_token, err);
    }
    return found || diagnose_unknown(engine, statement->source, statement->name_token,
                                     NAMES_NOTHING, statement->name, err);
}

void catalog_note_definition(SqlEngine *engine, const Statement *statement)
{
    StringList *names = &engine->catalog->user_names;
    if (statement_name_kind(statement) != NAMES_NOTHING && !names_hold(*names, statement->name) &&
        is_built_in(engine, statement->name))
        VEC_PUSH(engine->arena, names, arena_cstring(engine->arena, bytes_of(statement->name)));
}

StringList catalog_names(SqlEngine *engine, Arena *arena, NameKind kind)
{
    StringList names = {0};
    for (size_t i = 0; i < native_count(); i++) {
        NativeTable table = native_describe(i);
        if (kind == NAMES_TABLE ? table.name[0] != '_' : kind == NAMES_NOTHING && table.module)
            VEC_PUSH(arena, &names, kind == NAMES_TABLE ? table.name : table.module);
    }
    for (size_t i = 0; i < engine->catalog->modules.len; i++) {
        Module *module = engine->catalog->modules.items[i];
        Error ignored;
        catalog_parse(engine, module, &ignored);
        if (kind == NAMES_NOTHING && module->kind != MODULE_PRELUDE)
            VEC_PUSH(arena, &names, module->name);
        for (size_t at = 0; kind != NAMES_NOTHING && at < module->statements.len; at++) {
            const Statement *statement = &module->statements.items[at];
            if (statement_name_kind(statement) == kind && statement->name[0] != '_')
                VEC_PUSH(arena, &names, statement->name);
        }
    }
    return names;
}
