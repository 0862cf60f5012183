/* A tool that an assistant may call. Its description, the schema of its arguments and the checks
 * on them all come from one declaration. Arguments have the names of the command line's options. */
#pragma once

#include <jansson.h>

#include "codec/json_writer.h"
#include "serve/ui/recording_cache.h"

/* What a result's text is cut to, so that it fits an assistant's context. */
enum { TOOL_MOST_BYTES = 32000 };

typedef enum { PARAMETER_TEXT, PARAMETER_TEXTS, PARAMETER_INT, PARAMETER_FLAG } ParameterKind;

typedef struct {
    const char *name; /* NULL ends a list. */
    ParameterKind kind;
    const char *description;
    bool is_required;
    int64_t least, most; /* Of a whole number. A zero `most` is no limit either way. */
} Parameter;

typedef struct {
    Arena *arena;
    RecordingCache *cache;
    Monitor *monitor;    /* Cancels the call. It outlives the cache. */
    StringList packages; /* As in SqlOptions. */
    const json_t *arguments;
    Out *out;      /* The result, as text. */
    Out *warnings; /* Lines about what the recordings that were used have lost. */
} ToolCall;

typedef struct {
    const char *name, *title, *description;
    const Parameter *parameters;
    bool (*run)(ToolCall *call, Error *err);
} Tool;

extern const Tool list_tool, summary_tool, explain_tool, report_tool, diff_tool;
extern const Tool schema_tool, query_tool;

#define WITH_PARAMETER                                                                             \
    {                                                                                              \
        "with", PARAMETER_TEXTS, "Profiles or logs of the same moment, to add to a trace"          \
    }
#define RECORDING_PARAMETER                                                                        \
    {                                                                                              \
        "recording", PARAMETER_TEXT,                                                               \
            "A file's path, best absolute; an id or name from the list tool; or \"last\" for the " \
            "library's newest",                                                                    \
            .is_required = true                                                                    \
    }

/* One item of tools/list. */
void tool_describe(const Tool *tool, JsonWriter *json);
/* Failures are ERROR_USAGE. */
bool tool_check_arguments(const Tool *tool, const json_t *arguments, Error *err);

/* For arguments that have been checked. A null counts as absent. */
bool tool_has(const ToolCall *call, const char *name);
const char *tool_text(const ToolCall *call, const char *name); /* NULL if absent or empty. */
StringList tool_texts(const ToolCall *call, const char *name);
int64_t tool_int(const ToolCall *call, const char *name, int64_t fallback);
bool tool_flag(const ToolCall *call, const char *name);

/* A recording, which is read again only if its file has changed or the cache has closed it. It is
 * in use until `arena` is freed. NULL on failure. */
OpenRecording *tool_open(ToolCall *call, Arena *arena, const char *name, Error *err);

/* At most `most` bytes of UTF-8, without half a character at the end. */
Bytes tool_shorten(Bytes text, size_t most);
