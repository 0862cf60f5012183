/* The Firefox Profiler's tables of stacks, frames, functions and libraries. A thread has its own,
 * or in later versions all threads share them. */
#pragma once

#include "import/text/json_fields.h"
#include "import/text/sample_list.h"

typedef struct {
    SampleList *list;
    Out *text;
    JsonTokens libraries, strings; /* The profile's, which a thread's own replace. */
    bool is_from_macos;
} FirefoxProfile;

typedef VEC(RowId) Callsites;

/* A table is an object of columns or, in Gecko's format, a schema and rows. */
JsonTokens firefox_column(Arena *arena, JsonToken table, const char *name);
/* The callsite of each row of `owner`'s stackTable. */
Callsites firefox_read_stacks(Arena *arena, const FirefoxProfile *profile, JsonToken owner);
