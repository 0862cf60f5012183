
#include "base/file.h"
#include "base/os/console.h"
#include "base/os/file.h"
#include "cli/options/open_options.h"
#include "cli/shell/sql_shell.h"
#include "cli/terminal.h"
#include "sql/batch.h"

static const Option OPTIONS[] = {
    {"file", 'f', OPTION_TEXT, "FILE", "Read the SQL from a file; - is standard input"},
    {"add-sql-package", 0, OPTION_TEXT, "FOLDER[@NAME]",
     "Offer the .sql files in a folder as modules"},
    {"timer", 0, OPTION_FLAG, NULL, "Say how long the SQL took, without loading"},
    {0},
};

/* Every statement has a space or a bracket, which a library id and a mistyped path seldom do. */
static bool looks_like_sql(const char *word)
{
    return !file_exists(word) && (word[0] == '\0' || strpbrk(word, " \t\r\n(*;\xc2"));
}

static bool names_sql_file(const char *word)
{
    Bytes name = bytes_of(word);
    return bytes_is(name, "-") ||
           (name.len > 4 && bytes_is_ignoring_case(bytes_skip(name, name.len - 4), ".sql"));
}

static bool reads_standard_input(StringList recordings)
{
    for (size_t i = 0; i < recordings.len; i++)
        if (strcmp(recordings.items[i], "-") == 0)
            return true;
    return false;
}

/* Takes the SQL off the end of the recordings if it is there. A shell is wanted if it stays NULL.
 */
static bool find_script(const Invocation *call, StringList *recordings, SqlScript *script,
                        Error *err)
{
    const char *path = option_text(call, "file", NULL);
    const char *last = recordings->len > 1 ? VEC_LAST(recordings) : NULL;
    if (last && (names_sql_file(last) || looks_like_sql(last))) {
        if (path)
            return error_set(err, ERROR_USAGE, "give the SQL as an argument or with -f, not both");
        recordings->len--;
        if (looks_like_sql(last)) {
            script->text = bytes_of(last);
            return true;
        }
        path = last;
    }
    if (!path && os_is_terminal(OS_STDIN))
        return true;
    path = path ? path : "-";
    if (strcmp(path, "-") == 0 && reads_standard_input(*recordings))
        return error_set(err, ERROR_USAGE,
                         "the recording and the SQL cannot both come from standard input\n"
                         "Give the SQL as an argument, or with -f FILE.");
    script->name = strcmp(path, "-") == 0 ? NULL : path;
    return sql_shell_read_script(call->arena, path, &script->text, err);
}

static const Model *open_one(void *context, Arena *arena, const char *name, Monitor *monitor,
                             Error *err)
{
    OpenOptions open = *(const OpenOptions *)context;
    open.monitor = monitor;
    return recording_open(arena, name, &open, err);
}

static bool query_many(Invocation *call, SqlBatch *batch, Error *err)
{
    if (!batch->script.text.ptr)
        return error_set(err, ERROR_USAGE,
                         "the shell works on one recording\n"
                         "For several, give the SQL as the last argument, or with -f FILE.");
    OpenOptions open = open_options_read(call);
    batch->open = open_one;
    batch->open_context = &open;
    if (!batch_expand_folders(call->arena, &batch->recordings, err))
        return false;
    terminal_catch_interrupts();
    bool ok = batch_write(call->arena, batch, call->out, call->style, err);
    out_flush(call->out);
    return ok;
}

static bool run(Invocation *call, Error *err)
{
    SqlBatch batch = {
        .recordings = call->arguments,
        .options = {.monitor = call->monitor, .packages = option_all(call, "add-sql-package")}};
    if (!find_script(call, &batch.recordings, &batch.script, err))
        return false;
    if (batch.script.text.ptr && bytes_trim(batch.script.text).len == 0)
        return error_set(err, ERROR_USAGE,
                         "there is no SQL to run\n"
                         "Give it as the last argument, with -f FILE, or on standard input.");
    if (batch.recordings.len > 1 || file_is_folder(batch.recordings.items[0]))
        return query_many(call, &batch, err);

    const Model *model = open_recording(call, batch.recordings.items[0], err);
    SqlShell shell = {.call = call, .shows_time = option_given(call, "timer")};
    shell.engine = model ? sql_open(call->arena, model, &batch.options, err) : NULL;
    if (!shell.engine)
        return false;
    terminal_catch_interrupts();
    return batch.script.text.ptr ? sql_shell_run_script(&shell, batch.script, err)
                                 : sql_shell_interact(&shell, err);
}

const Command query_command = {
    .name = "query",
    .group = GROUP_LOOK,
    .summary = "Run SQL on recordings",
    .usage = "RECORDING... [SQL] [options]",
    .description =
        "The language is PerfettoSQL, with Perfetto's tables and columns. The SQL is the last\n"
        "argument, a file, or standard input; with none of these, a shell opens.\n"
        "\n"
        "With several recordings or a folder, the SQL runs on each, and the result gains a\n"
        "first column, recording.",
    .examples = "sonde query frames.pftrace \"select name, count(*) n from slice group by name\"\n"
                "sonde query frames.pftrace -f startup.sql --format csv\n"
                "sonde query nightly/ \"select dur from android_startups\"\n"
                "sonde query last",
    .options = {OPTIONS, format_options, companion_options, open_options, symbol_options},
    .min_arguments = 1,
    .max_arguments = COMMAND_ANY_NUMBER,
    .run = run,
};
