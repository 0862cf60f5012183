/* Functions that read the model, or use Sonde's own parts. */
#include "model/args.h"
#include "sql/functions/functions.h"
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

const SqlFunction recording_functions[] = {
    {"extract_arg", 2, 2, "arg_set_id, key", "The value of one argument, or null", extract_arg},
    {"demangle", 1, 1, "name", "A C++ or Rust name as in the source; null if it is not mangled",
     demangle_name},
    {0},
};
