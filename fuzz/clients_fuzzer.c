/* What other programs send: an assistant's messages, and the pieces of a trace. */
#include "fuzz.h"
#include "serve/mcp/protocol.h"
#include "serve/trace_processor/results.h"
#include "serve/trace_processor/session.h"

#define SMALL_PROFILE "main;draw 2\nmain;wait 1\n"
#define SQL "select name, dur, 0.5, x'00', null from slice"

/* An input names no file of this machine. SQL has a target of its own. */
static void confine(json_t *arguments, const char *recording)
{
    static const char *const SIDES[] = {"before", "after"};
    if (json_is_string(json_object_get(arguments, "recording")))
        json_object_set_new(arguments, "recording", json_string(recording));
    if (json_is_string(json_object_get(arguments, "sql")))
        json_object_set_new(arguments, "sql", json_string(SQL));
    for (size_t i = 0; i < COUNT_OF(SIDES); i++)
        if (json_is_array(json_object_get(arguments, SIDES[i])))
            json_object_set_new(arguments, SIDES[i], json_pack("[s]", recording));
}

static bool message(Arena *arena, Bytes data, Error *err)
{
    McpMessage parsed = mcp_parse(arena, data);
    if (parsed.kind == MCP_IGNORED || parsed.kind == MCP_CANCEL)
        return true;
    const char *recording = fuzz_path(arena, BYTES(SMALL_PROFILE), err);
    if (!recording)
        return false;
    confine(json_object_get(parsed.params, "arguments"), recording);
    ToolCall setting = {.cache = ARENA_NEW(arena, RecordingCache),
                        .monitor = ARENA_NEW(arena, Monitor)};
    recording_cache_init(arena, setting.cache, &(OpenOptions){.no_cache = true});
    Out *out = out_to_memory(arena);
    mcp_answer(arena, &parsed, &setting, out);

    /* Whatever came, the answer is one line of JSON. */
    Bytes line = out_contents(out);
    json_t *reply = json_loadb((const char *)line.ptr, line.len, JSON_ALLOW_NUL, NULL);
    if (!reply || bytes_find_byte(line, '\n') != line.len - 1)
        abort();
    json_decref(reply);
    return (parsed.kind != MCP_FAULTY && !bytes_contains(line, "\"isError\":true")) ||
           error_set(err, ERROR_USAGE, "%.*s", BYTES_ARG(line));
}

static bool pieces(Arena *arena, Bytes data, Error *err)
{
    TraceSession *session = trace_session_new(arena, &(OpenOptions){.no_cache = true},
                                              &(SqlOptions){.sandboxed = true});
    while (data.len > 0)
        if (!trace_session_append(session, fuzz_cut(arena, &data, '~'), err))
            return false;
    SqlEngine *engine =
        trace_session_finish(session, err) ? trace_session_engine(session, err) : NULL;
    Out *out = out_to_memory(arena);
    return engine && results_write_message(arena, engine, BYTES(SQL), out, err) &&
           results_write_csv(arena, engine, (SqlScript){.text = BYTES(SQL)}, out, true, err);
}

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    static const FuzzPart PARTS[] = {message, pieces};
    return fuzz_choose(PARTS, COUNT_OF(PARTS), arena, data, err);
}
