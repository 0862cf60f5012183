#include "serve/mcp/tool.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/suggest.h"
#include "codec/escape.h"
#include "library/run_set.h"
#include "model/schema_core.h"
#include "store/cache.h"

static const struct {
    const char *type, *in_words;
} KINDS[] = {
    [PARAMETER_TEXT] = {"string", "a string"},
    [PARAMETER_TEXTS] = {"array", "an array of strings"},
    [PARAMETER_INT] = {"integer", "a whole number"},
    [PARAMETER_FLAG] = {"boolean", "true or false"},
};

static void describe_parameter(const Parameter *parameter, JsonWriter *json)
{
    json_begin_object(json, parameter->name);
    json_put_string(json, "type", KINDS[parameter->kind].type);
    json_put_string(json, "description", parameter->description);
    if (parameter->kind == PARAMETER_TEXTS) {
        json_begin_object(json, "items");
        json_put_string(json, "type", "string");
        json_end_object(json);
    }
    if (parameter->most) {
        json_put_int(json, "minimum", parameter->least);
        json_put_int(json, "maximum", parameter->most);
    }
    json_end_object(json);
}

void tool_describe(const Tool *tool, JsonWriter *json)
{
    json_begin_object(json, NULL);
    json_put_string(json, "name", tool->name);
    json_put_string(json, "title", tool->title);
    json_put_string(json, "description", tool->description);

    json_begin_object(json, "inputSchema");
    json_put_string(json, "type", "object");
    json_begin_object(json, "properties");
    for (const Parameter *parameter = tool->parameters; parameter->name; parameter++)
        describe_parameter(parameter, json);
    json_end_object(json);
    json_begin_array(json, "required");
    for (const Parameter *parameter = tool->parameters; parameter->name; parameter++)
        if (parameter->is_required)
            json_put_string(json, NULL, parameter->name);
    json_end_array(json);
    json_put_bool(json, "additionalProperties", false);
    json_end_object(json);

    json_begin_object(json, "annotations");
    json_put_bool(json, "readOnlyHint", true);
    json_put_bool(json, "openWorldHint", false);
    json_end_object(json);
    json_end_object(json);
}

static const json_t *given(const json_t *arguments, const char *name)
{
    const json_t *value = json_object_get(arguments, name);
    bool is_empty = json_is_null(value) || (json_is_string(value) && !json_string_length(value)) ||
                    (json_is_array(value) && !json_array_size(value));
    return is_empty ? NULL : value;
}

static bool is_of_kind(const json_t *value, ParameterKind kind)
{
    switch (kind) {
    case PARAMETER_TEXT:
        return json_is_string(value);
    case PARAMETER_INT:
        return json_is_integer(value);
    case PARAMETER_FLAG:
        return json_is_boolean(value);
    default:
        for (size_t i = 0; i < json_array_size(value); i++)
            if (!json_is_string(json_array_get(value, i)))
                return false;
        return json_is_array(value);
    }
}

static bool check_value(const Parameter *parameter, const json_t *value, Error *err)
{
    if (!value)
        return !parameter->is_required ||
               error_set(err, ERROR_USAGE, "the argument %s is needed", parameter->name);
    if (!is_of_kind(value, parameter->kind))
        return error_set(err, ERROR_USAGE, "%s must be %s", parameter->name,
                         KINDS[parameter->kind].in_words);
    int64_t number = json_integer_value(value);
    return !parameter->most || (number >= parameter->least && number <= parameter->most) ||
           error_set(err, ERROR_USAGE, "%s must be from %" PRId64 " to %" PRId64, parameter->name,
                     parameter->least, parameter->most);
}

static bool check_name(const Tool *tool, const char *name, Error *err)
{
    Suggestion suggestion = {.typed = bytes_of(name)};
    for (const Parameter *parameter = tool->parameters; parameter->name; parameter++) {
        if (strcmp(parameter->name, name) == 0)
            return true;
        suggest_consider(&suggestion, parameter->name);
    }
    error_set(err, ERROR_USAGE, "%s has no argument \"%s\"", tool->name, name);
    return suggest_hint(&suggestion, err);
}

bool tool_check_arguments(const Tool *tool, const json_t *arguments, Error *err)
{
    if (arguments && !json_is_object(arguments) && !json_is_null(arguments))
        return error_set(err, ERROR_USAGE, "the arguments must be an object");
    json_t *object = (json_t *)arguments; /* Jansson's iterators take no const. */
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!check_name(tool, json_object_iter_key(at), err))
            return false;
    for (const Parameter *parameter = tool->parameters; parameter->name; parameter++)
        if (!check_value(parameter, given(arguments, parameter->name), err))
            return false;
    return true;
}

bool tool_has(const ToolCall *call, const char *name)
{
    return given(call->arguments, name) != NULL;
}

const char *tool_text(const ToolCall *call, const char *name)
{
    return json_string_value(given(call->arguments, name));
}

StringList tool_texts(const ToolCall *call, const char *name)
{
    const json_t *array = given(call->arguments, name);
    StringList texts = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        VEC_PUSH(call->arena, &texts, json_string_value(json_array_get(array, i)));
    return texts;
}

int64_t tool_int(const ToolCall *call, const char *name, int64_t fallback)
{
    return tool_has(call, name) ? json_integer_value(given(call->arguments, name)) : fallback;
}

bool tool_flag(const ToolCall *call, const char *name)
{
    return json_is_true(given(call->arguments, name));
}

/* The same for every name of one recording, until its file changes. NULL on failure. */
static const char *key_of(Arena *arena, const char *name, Error *err)
{
    const char *part;
    const char *path = recording_path(arena, name, &part, err);
    if (!path)
        return NULL;
    /* Standard input carries the protocol, and reading any other pipe might never end. */
    if (strcmp(path, "-") == 0 || (file_exists(path) && file_size(path) == 0)) {
        error_set(err, ERROR_USAGE, "%s is empty, or is not a regular file", name);
        return NULL;
    }
    Input input;
    return input_open(arena, path, &input, err)
               ? arena_printf(arena, "%" PRIx64 " %" PRIx64, cache_key(&input, ""),
                              hash_bytes(bytes_of(part ? part : "")))
               : NULL;
}

typedef struct {
    RecordingCache *cache;
    OpenRecording *recording;
} Use;

static void end_use(void *context)
{
    const Use *use = context;
    if (use->recording)
        recording_cache_release(use->cache, use->recording);
}

/* A set of runs stands for a typical one, and the result says so. NULL on failure. */
static const char *choose_run(const ToolCall *call, Arena *arena, const char *name, Error *err)
{
    SetChoice choice;
    if (!run_set_choose(arena, name, &choice, err))
        return NULL;
    if (!choice.set)
        return name;
    const SetSide *side = choice.side;
    const char *recording = run_set_typical(choice, err);
    if (recording)
        out_printf(call->warnings, "Note: this is one typical run of the %zu in the set %s#%s.\n",
                   side->runs.len, choice.set->id, run_set_side_name(choice.set, side));
    return recording;
}

OpenRecording *tool_open(ToolCall *call, Arena *arena, const char *name, Error *err)
{
    name = choose_run(call, arena, name, err);
    const char *key = name ? key_of(arena, name, err) : NULL;
    StringList added = tool_texts(call, "with");
    for (size_t i = 0; key && i < added.len; i++) {
        const char *other = key_of(arena, added.items[i], err);
        key =
            other ? arena_printf(arena, "%" PRIx64 " %s", hash_bytes(bytes_of(key)), other) : NULL;
    }
    if (!key)
        return NULL;
    Use *use = ARENA_NEW(arena, Use);
    arena_on_free(arena, end_use, use);
    use->cache = call->cache;
    use->recording = recording_cache_acquire(call->cache, key, name, added, call->monitor, err);
    const Model *model = use->recording ? use->recording->model : NULL;
    for (RowId row = 0; model && row < warning_row_count(model); row++) {
        out_printf(call->warnings, "Warning: %s: ", name);
        escape_terminal(call->warnings, model_text(model, warning_message(model, row)));
        out_byte(call->warnings, '\n');
    }
    return use->recording;
}

Bytes tool_shorten(Bytes text, size_t most)
{
    enum { CONTINUATION_MASK = 0xc0, CONTINUATION = 0x80 };
    while (most > 0 && most < text.len && (text.ptr[most] & CONTINUATION_MASK) == CONTINUATION)
        most--;
    return bytes_take(text, most);
}
