#include "cli/shell/sql_shell.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/home.h"
#include "base/os/console.h"
#include "base/os/file.h"
#include "base/suggest.h"
#include "cli/shell/line_editor.h"
#include "cli/terminal.h"
#include "codec/escape.h"
#include "codec/utf8.h"

enum { MAX_SCRIPT_SIZE = 64 * 1024 * 1024 };

static const char keywords[] =
    "select from where group order by having limit offset join left cross using distinct between "
    "glob like regexp null case when then else union except intersect with recursive over "
    "partition create perfetto table view function macro index returns include module virtual "
    "span_join span_left_join span_outer_join partitioned explain";

bool sql_shell_read_script(Arena *arena, const char *path, Bytes *text, Error *err)
{
    if (!file_read(arena, path, MAX_SCRIPT_SIZE, text, err))
        return false;
    *text = text->len ? utf8_from_saved_text(arena, *text) : BYTES("");
    return true;
}

bool sql_shell_run_script(SqlShell *shell, SqlScript script, Error *err)
{
    Invocation *call = shell->call;
    int64_t start = clock_monotonic();
    bool ok = sql_write(call->arena, shell->engine, script, call->out, call->style, err);
    out_flush(call->out);
    if (ok && shell->shows_time)
        monitor_info(call->monitor, "The SQL took %.3f ms.",
                     (double)(clock_monotonic() - start) / (double)NS_PER_MS);
    return ok;
}

/* `select` ends in a comparison that `word` completes. */
static bool show_reference(SqlShell *shell, Arena *arena, const char *select, Bytes word,
                           Error *err)
{
    Out *sql = out_to_memory(arena);
    out_text(sql, select);
    escape_sql_text(sql, word);
    return sql_shell_run_script(shell, (SqlScript){.text = out_contents(sql)}, err);
}

static bool list_tables(SqlShell *shell, Arena *arena, Bytes word, Error *err)
{
    return show_reference(
        shell, arena,
        "SELECT name, module, description FROM sonde_reference WHERE role IS NULL "
        "AND kind IN ('table', 'view', 'table function') AND name LIKE ",
        bytes_of(arena_printf(arena, "%%%.*s%%", BYTES_ARG(word))), err);
}

static bool describe(SqlShell *shell, Arena *arena, Bytes word, Error *err)
{
    if (word.len == 0)
        return error_set(err, ERROR_USAGE, ".schema needs a name; .tables lists them");
    Out *sql = out_to_memory(arena);
    out_text(sql, "WITH described AS (SELECT ifnull(role, kind) AS kind, ifnull(member, name) AS "
                  "name, type, description FROM sonde_reference r WHERE r.name = ");
    escape_sql_text(sql, word);
    out_text(sql, ") SELECT * FROM described UNION ALL SELECT 'column', name, type, NULL "
                  "FROM pragma_table_info(");
    escape_sql_text(sql, word);
    out_text(sql, ") WHERE NOT EXISTS (SELECT 1 FROM described WHERE kind = 'column')");
    return sql_shell_run_script(shell, (SqlScript){.text = out_contents(sql)}, err);
}

static bool read_file(SqlShell *shell, Arena *arena, Bytes word, Error *err)
{
    SqlScript script = {.name = arena_cstring(arena, word)};
    if (word.len == 0)
        return error_set(err, ERROR_USAGE, ".read needs a file");
    return sql_shell_read_script(arena, script.name, &script.text, err) &&
           sql_shell_run_script(shell, script, err);
}

static bool set_format(SqlShell *shell, Arena *arena, Bytes word, Error *err)
{
    (void)arena;
    static const char *const names[] = {
        [OUTPUT_TABLE] = "table", [OUTPUT_CSV] = "csv", [OUTPUT_JSON] = "json"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (bytes_is_ignoring_case(word, names[i])) {
            shell->call->style.format = (OutputFormat)i;
            return true;
        }
    }
    return error_set(err, ERROR_USAGE, ".format takes table, csv or json");
}

static bool set_timer(SqlShell *shell, Arena *arena, Bytes word, Error *err)
{
    (void)arena;
    if (!bytes_is(word, "on") && !bytes_is(word, "off"))
        return error_set(err, ERROR_USAGE, ".timer takes on or off");
    shell->shows_time = bytes_is(word, "on");
    return true;
}

static bool show_help(SqlShell *shell, Arena *arena, Bytes word, Error *err);

static const struct {
    const char *name, *value, *help;
    bool (*run)(SqlShell *shell, Arena *arena, Bytes word, Error *err); /* NULL leaves. */
} commands[] = {
    {".tables", "[TEXT]", "List the tables, or those with this text in their name", list_tables},
    {".schema", "NAME", "Describe a table, function or macro", describe},
    {".read", "FILE", "Run the SQL in a file", read_file},
    {".format", "FORMAT", "Show results as table, csv or json", set_format},
    {".timer", "on|off", "Say how long each query takes", set_timer},
    {".help", "", "Show this", show_help},
    {".quit", "", "Leave; so does Ctrl-D", NULL},
};

static bool show_help(SqlShell *shell, Arena *arena, Bytes word, Error *err)
{
    (void)arena;
    (void)word;
    (void)err;
    Out *out = shell->call->out;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        out_printf(out, "%-8s %-7s %s\n", commands[i].name, commands[i].value, commands[i].help);
    out_text(out, "End SQL with a semicolon. Tab completes names, and Ctrl-C cancels.\n");
    out_flush(out);
    return true;
}

static bool run_command(SqlShell *shell, Arena *arena, Bytes line, bool *leaves, Error *err)
{
    Bytes name = bytes_cut_word(&line);
    line = bytes_trim(bytes_cut(&line, ';'));
    name = bytes_cut(&name, ';');
    if (bytes_is(name, ".q") || bytes_is(name, ".exit"))
        name = BYTES(".quit");
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        suggest_consider(&suggestion, commands[i].name);
        if (!bytes_is(name, commands[i].name))
            continue;
        *leaves = !commands[i].run;
        return *leaves || commands[i].run(shell, arena, line, err);
    }
    error_set(err, ERROR_USAGE, "%.*s is no command; .help lists them", BYTES_ARG(name));
    return suggest_hint(&suggestion, err);
}

static void list_words(void *context, Arena *arena, StringList *words)
{
    const SqlShell *shell = context;
    for (Bytes rest = bytes_of(keywords); rest.len > 0;)
        VEC_PUSH(arena, words, arena_cstring(arena, bytes_cut_word(&rest)));
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        VEC_PUSH(arena, words, commands[i].name);

    /* Spelt so that the user's own tables are listed without setting up all the others. */
    SqlScript script = {
        .text = BYTES("SELECT name FROM sonde_reference UNION SELECT module FROM sonde_reference "
                      "UNION SELECT member FROM sonde_reference WHERE role = 'column' "
                      "UNION SELECT name FROM pragma_function_list "
                      "UNION SELECT name FROM 'sqlite_master'")};
    Error ignored;
    SqlQuery *query = sql_start(arena, shell->engine, script);
    while (sql_next_result(query, &ignored))
        while (sql_next_row(query, &ignored))
            if (query->row[0].type == VALUE_TEXT && !bytes_starts_with(query->row[0].bytes, "_"))
                VEC_PUSH(arena, words, arena_cstring(arena, query->row[0].bytes));
}

static const char *history_path(Arena *arena)
{
    Error ignored;
    const char *folder = home_data_folder(arena);
    return folder && file_make_folder(arena, folder, &ignored)
               ? file_join(arena, folder, "sql_history")
               : NULL;
}

/* Says whether the user leaves. */
static bool run_entry(SqlShell *shell, Bytes entry)
{
    Arena *scratch = arena_new(shell->call->arena);
    Error err;
    bool leaves = false;
    if (!(entry.ptr[0] == '.' ? run_command(shell, scratch, entry, &leaves, &err)
                              : sql_shell_run_script(shell, (SqlScript){.text = entry}, &err))) {
        terminal_print_error(&err);
        if (!os_is_terminal(OS_STDIN))
            shell->call->exit_code = EXIT_FAILED;
    }
    arena_free(scratch);
    return leaves;
}

bool sql_shell_interact(SqlShell *shell, Error *err)
{
    Invocation *call = shell->call;
    LineEditor *editor =
        line_editor_open(call->arena, history_path(call->arena), list_words, shell, err);
    if (!editor)
        return false;
    terminal_catch_only_ctrl_c();
    monitor_info(call->monitor, "End SQL with a semicolon. Type .help for more.");

    Out *typed = out_to_memory(call->arena);
    for (bool leaves = false; !leaves && !call->out->failure;) {
        call->monitor->stop_requested = false;
        const char *line = line_editor_read(editor, typed->len ? "  ...> " : "sonde> ");
        if (!line) {
            out_text(call->out, "\n");
            out_flush(call->out);
            leaves = !monitor_stop_requested(call->monitor);
            /* A script's last statement needs no semicolon. */
            if (leaves && typed->len > 0 && !os_is_terminal(OS_STDIN))
                run_entry(shell, bytes_trim(out_contents(typed)));
            typed->len = 0;
            continue;
        }
        out_text(typed, line);
        Bytes entry = bytes_trim(out_contents(typed));
        if (entry.len > 0 && entry.ptr[0] != '.' && !sql_is_complete(call->arena, entry))
            continue;
        if (entry.len > 0) {
            line_editor_remember(editor, arena_cstring(call->arena, entry));
            leaves = run_entry(shell, entry);
        }
        typed->len = 0;
    }
    return true;
}
