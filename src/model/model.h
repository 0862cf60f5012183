/* One recording in memory. Every format lands in the same tables, so each analysis is written
 * once. Times are nanoseconds on the recording's own clock.
 *
 * Importers and the symbolizer write to a model, one thread at a time. After that it never
 * changes, and any number of threads may read it. */
#pragma once

#include "base/intmap.h"
#include "base/monitor.h"
#include "model/tables.h"
#include "store/declare.h"
#include "store/store.h"

typedef RowId Utid; /* A row of `thread`. */
typedef RowId Upid; /* A row of `process`. */

typedef struct HeapContents HeapContents;

typedef struct Model {
    Arena *arena;
    Store store;
    IntMap stat_rows; /* Private to stats.c. */

    struct DerivedStore *derived; /* What has been computed from it; see model/derived.h. */

    /* Reads `source` again, into another model's ftrace_event; see model/raw_events.h. The API
     * supplies both. NULL if there is nothing to read. */
    bool (*read_raw_events)(const void *source, struct Model *into, Monitor *monitor, Error *err);
    /* The same for model/heap_contents.h. `into` is empty, and its arena keeps the result. */
    bool (*read_heap_contents)(const void *source, struct Model *into, HeapContents *contents,
                               Monitor *monitor, Error *err);
    /* Reads the source's other machines and files, for model/whole.h. The result is in `arena`. */
    const struct Model *(*read_whole)(const struct Model *model, Arena *arena, Monitor *monitor,
                                      Error *err);
    const void *source;
} Model;

/* Lives as long as `arena`. */
Model *model_new(Arena *arena);

#define MODEL_LOCATE(model, name) (&(model)->store.tables[TABLE_##name])
/* See store/declare.h. The accessors take the model: slice_dur(model, id). */
#define MODEL_TABLE(name, Row, COLUMNS) TABLE_DECLARE(name, Row, COLUMNS, Model, MODEL_LOCATE)

static inline StrId model_intern(Model *model, Bytes text)
{
    return strpool_intern(model->store.strings, text);
}

/* NULL gives NO_STR. */
static inline StrId model_intern_cstring(Model *model, const char *text)
{
    return strpool_intern_cstring(model->store.strings, text);
}

/* NO_STR if the recording has no such string. */
static inline StrId model_find(const Model *model, const char *text)
{
    return strpool_find(model->store.strings, bytes_of(text));
}

static inline Bytes model_text(const Model *model, StrId id)
{
    return strpool_get(model->store.strings, id);
}

/* NO_STR gives "". */
static inline const char *model_cstring(const Model *model, StrId id)
{
    return id.index ? (const char *)model_text(model, id).ptr : "";
}
