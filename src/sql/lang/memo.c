/* A call that would nest too deep is put off: it fails, the outermost call works it out afresh from
 * the top of the C stack, and then tries its callers again, which now find it remembered. */
#include "sql/lang/memo.h"

enum { PUT_OFF_AT_DEPTH = SQL_MAX_CALL_DEPTH / 2, MAX_WAITING = 10000 };

typedef enum { CALL_UNKNOWN, CALL_UNDER_WAY, CALL_KNOWN } CallState;

typedef struct {
    CallState state;
    sqlite3_value *result; /* NULL if the function gave no row. */
} Call;

typedef struct {
    uint32_t call;
    sqlite3_value **arguments; /* Copies. */
} Waiting;

struct Memo {
    Arena *arena; /* NULL while nothing is remembered. */
    Out *key;
    StrPool *keys;
    VEC(Call) calls;      /* By key. */
    VEC(Waiting) waiting; /* Each needs the result of the next. */
    uint64_t change_count;
    size_t depth;
};

typedef struct {
    Routine *routine;
    sqlite3_value **arguments;
    uint32_t call;
} Request;

void memo_forget(Memo *memo)
{
    if (!memo)
        return;
    for (size_t i = 0; i < memo->calls.len; i++)
        sqlite3_value_free(memo->calls.items[i].result);
    arena_free(memo->arena);
    *memo = (Memo){0};
}

static bool add_memo(void *context, Error *err)
{
    (void)err;
    Routine *routine = context;
    routine->memo = ARENA_NEW(routine->engine->arena, Memo);
    return true;
}

bool memo_enable(SqlEngine *engine, const char *name, Error *err)
{
    bool is_found = false;
    for (size_t i = 0; i < engine->routines.len; i++) {
        Routine *routine = engine->routines.items[i];
        if (routine->is_table || !routine->sql || sqlite3_stricmp(routine->name, name) != 0)
            continue;
        if (!routine->memo && !guard_run(add_memo, routine, err))
            return false;
        is_found = true;
    }
    return is_found ||
           error_set(
               err, ERROR_NOT_FOUND,
               "experimental_memoize: no CREATE PERFETTO FUNCTION has made a scalar function %s",
               name);
}

static void write_key(Out *key, sqlite3_value *argument)
{
    int type = sqlite3_value_type(argument);
    bool has_bytes = type == SQLITE_TEXT || type == SQLITE_BLOB;
    const void *bytes = has_bytes ? sqlite3_value_blob(argument) : NULL;
    int64_t number = has_bytes              ? sqlite3_value_bytes(argument)
                     : type == SQLITE_FLOAT ? cell_from_real(sqlite3_value_double(argument))
                                            : sqlite3_value_int64(argument);
    out_byte(key, (uint8_t)type);
    out_write(key, &number, sizeof number);
    if (bytes)
        out_write(key, bytes, (size_t)number);
}

static bool find_call(void *context, Error *err)
{
    (void)err;
    Request *request = context;
    const Routine *routine = request->routine;
    Memo *memo = routine->memo;
    if (memo->depth == 0 && (!memo->keys || memo->change_count != routine->engine->change_count)) {
        memo_forget(memo);
        memo->arena = arena_new(routine->engine->arena);
        memo->key = out_to_memory(memo->arena);
        memo->keys = strpool_new(memo->arena);
        memo->change_count = routine->engine->change_count;
    }
    memo->key->len = 0;
    for (size_t i = 0; i < routine->parameters.len; i++)
        write_key(memo->key, request->arguments[i]);
    request->call = strpool_intern(memo->keys, out_contents(memo->key)).index;
    VEC_EXTEND_TO(memo->arena, &memo->calls, (size_t)request->call + 1);
    return true;
}

static void drop_last_waiting(const Routine *routine)
{
    Memo *memo = routine->memo;
    Waiting last = memo->waiting.items[--memo->waiting.len];
    for (size_t i = 0; i < routine->parameters.len; i++)
        sqlite3_value_free(last.arguments[i]);
    if (memo->calls.items[last.call].state == CALL_UNDER_WAY)
        memo->calls.items[last.call].state = CALL_UNKNOWN;
}

static bool put_off(void *context, Error *err)
{
    const Request *request = context;
    const Routine *routine = request->routine;
    Memo *memo = routine->memo;
    if (memo->waiting.len == MAX_WAITING)
        return error_set(err, ERROR_LIMIT,
                         "calls of %s nest too deep, even for experimental_memoize", routine->name);
    sqlite3_value **copies = ARENA_ARRAY(memo->arena, sqlite3_value *, routine->parameters.len);
    VEC_PUSH(memo->arena, &memo->waiting, (Waiting){.call = request->call, .arguments = copies});
    for (size_t i = 0; i < routine->parameters.len; i++) {
        copies[i] = sqlite3_value_dup(request->arguments[i]);
        if (!copies[i]) {
            drop_last_waiting(routine);
            return error_set(err, ERROR_LIMIT, "out of memory");
        }
    }
    return true;
}

static bool work_out(Routine *routine, uint32_t call, sqlite3_value **arguments, Error *err)
{
    Memo *memo = routine->memo;
    sqlite3_value *result;
    memo->calls.items[call].state = CALL_UNDER_WAY;
    memo->depth++;
    bool ok = routine_evaluate(routine, arguments, &result, err);
    memo->depth--;
    memo->calls.items[call] = (Call){.state = ok ? CALL_KNOWN : CALL_UNKNOWN, .result = result};
    return ok;
}

static bool work_out_outermost(const Request *request, Error *err)
{
    Routine *routine = request->routine;
    Memo *memo = routine->memo;
    while (memo->calls.items[request->call].state != CALL_KNOWN) {
        size_t count = memo->waiting.len;
        Waiting next = count ? VEC_LAST(&memo->waiting)
                             : (Waiting){.call = request->call, .arguments = request->arguments};
        bool ok = work_out(routine, next.call, next.arguments, err);
        if (!ok && memo->waiting.len == count) {
            while (memo->waiting.len > 0)
                drop_last_waiting(routine);
            return false;
        }
        if (count > 0 && ok)
            drop_last_waiting(routine);
        else if (count > 0)
            memo->calls.items[next.call].state = CALL_UNDER_WAY;
    }
    return true;
}

static bool ensure_known(Request *request, Error *err)
{
    Routine *routine = request->routine;
    CallState state = routine->memo->calls.items[request->call].state;
    if (state == CALL_KNOWN)
        return true;
    if (state == CALL_UNDER_WAY)
        return error_set(err, ERROR_CORRUPT, "%s calls itself with the same arguments",
                         routine->name);
    if (routine->memo->depth == 0)
        return work_out_outermost(request, err);
    if (routine->engine->call_depth < PUT_OFF_AT_DEPTH)
        return work_out(routine, request->call, request->arguments, err);
    return guard_run(put_off, request, err) &&
           error_set(err, ERROR_LIMIT, "%s was put off", routine->name);
}

bool memo_call(Routine *routine, sqlite3_context *context, sqlite3_value **arguments, Error *err)
{
    Request request = {.routine = routine, .arguments = arguments};
    if (!guard_run(find_call, &request, err) || !ensure_known(&request, err))
        return false;
    sqlite3_value *result = routine->memo->calls.items[request.call].result;
    if (result)
        sqlite3_result_value(context, result);
    return true;
}
