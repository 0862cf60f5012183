/* Functions that read the model, or use Sonde's own parts. */
#include "analysis/trace/event_text.h"
#include "model/args.h"
#include "model/raw_events.h"
#include "model/schema_trace.h"
#include "sql/functions/functions.h"
#include "sql/lang/memo.h"
#include "symbols/demangle.h"

/* SQLite keeps this beside a constant key, which is then looked up once. A key that is missing
 * may yet arrive with the raw events. */
static StrId key_of(sqlite3_context *context, const Model *model, sqlite3_value *text)
{
    StrId key = {(uint32_t)(uintptr_t)sqlite3_get_auxdata(context, 1)};
    if (key.index)
        return key;
    key = strpool_find(model->store.strings, functions_text(text));
    if (key.index)
        sqlite3_set_auxdata(context, 1, (void *)(uintptr_t)key.index, NULL);
    return key;
}

static void extract_arg(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    const Model *model = ((SqlEngine *)sqlite3_user_data(context))->args;
    int type = sqlite3_value_type(arguments[0]);
    if (type == SQLITE_NULL || sqlite3_value_type(arguments[1]) == SQLITE_NULL)
        return;
    if (type != SQLITE_INTEGER || sqlite3_value_type(arguments[1]) != SQLITE_TEXT) {
        functions_fail(context, "extract_arg takes an arg_set_id and a key in quotes");
        return;
    }
    uint64_t set = (uint64_t)sqlite3_value_int64(arguments[0]);
    StrId key = key_of(context, model, arguments[1]);
    Arg arg;
    if (key.index && set < NO_ROW && args_find(model, (ArgSetId)set, key, &arg))
        connection_result(context, args_value(model, &arg));
}

typedef struct {
    SqlEngine *engine;
    Bytes name;
} Demangling;

static bool run_demangler(void *context, Error *err)
{
    (void)err;
    Demangling *job = context;
    if (!job->engine->demangler)
        job->engine->demangler = demangler_new(job->engine->arena);
    job->name = demangle(job->engine->demangler, job->name);
    return true;
}

static void demangle_name(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Bytes name = functions_text(arguments[0]);
    Demangling job = {.engine = sqlite3_user_data(context), .name = name};
    if (!name.ptr)
        return;
    if (!guard_run(run_demangler, &job, &job.engine->callback_error))
        sqlite3_result_error_nomem(context);
    else if (!bytes_equal(name, job.name))
        connection_result(context, value_text(job.name));
}

typedef struct {
    sqlite3_context *context;
    int64_t id;
    Arena *scratch;
} Printing;

static bool print_event(void *context, Error *err)
{
    Printing *job = context;
    SqlEngine *engine = sqlite3_user_data(job->context);
    const Model *raw = raw_events_of(engine->model, engine->options.monitor, err);
    if (!raw)
        return false;
    if (job->id < 0 || job->id >= ftrace_event_row_count(raw))
        return error_set(err, ERROR_NOT_FOUND, "to_ftrace takes the id of a row of ftrace_event");
    job->scratch = arena_new(engine->arena);
    Out *line = out_to_memory(job->scratch);
    event_text_write(line, engine->model, raw, (RowId)job->id);
    connection_result(job->context, value_text(out_contents(line)));
    return true;
}

static void to_ftrace(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Error *err = &((SqlEngine *)sqlite3_user_data(context))->callback_error;
    int type = sqlite3_value_type(arguments[0]);
    Printing job = {.context = context,
                    .id = type == SQLITE_INTEGER ? sqlite3_value_int64(arguments[0]) : -1};
    if (type != SQLITE_NULL && !guard_run(print_event, &job, err))
        functions_fail(context, "%s", err->message);
    arena_free(job.scratch);
}

static void memoize(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    SqlEngine *engine = sqlite3_user_data(context);
    Bytes name = functions_text(arguments[0]);
    if (!memo_enable(engine, name.ptr ? (const char *)name.ptr : "NULL", &engine->callback_error))
        functions_fail(context, "%s", engine->callback_error.message);
}

static void refuse(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    if (sqlite3_value_int(arguments[0]))
        functions_fail(context, "%.*s", BYTES_ARG(functions_text(arguments[1])));
    else
        sqlite3_result_int(context, 1);
}

const SqlFunction recording_functions[] = {
    {"extract_arg", 2, 2, "arg_set_id, key", "The value of one argument, or null", extract_arg},
    {"demangle", 1, 1, "name", "A C++ or Rust name as in the source; null if it is not mangled",
     demangle_name},
    {"to_ftrace", 1, 1, "id", "A row of ftrace_event as a line of the kernel's text", to_ftrace},
    {"experimental_memoize", 1, 1, "function_name",
     "Makes a function of yours remember its results, and lets it recurse deeper", memoize},
    {"_refuse_if", 2, 2, "condition, message", "Fails if the condition holds, or else gives 1",
     refuse},
    {0},
};
