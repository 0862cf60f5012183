/* Runs one script on many recordings, a few at a time, and writes a single result whose first
 * column is `recording`. Memory holds one recording for each core; rows that must wait their turn
 * go to a temporary file. */
#pragma once

#include "sql/engine.h"

typedef struct {
    StringList recordings;
    /* Called on several threads. The model lives as long as `arena`. NULL on failure. */
    const Model *(*open)(void *context, Arena *arena, const char *recording, Monitor *monitor,
                         Error *err);
    void *open_context;
    SqlOptions options; /* Its monitor gets progress, and each recording's warnings and failure. */
    SqlScript script;   /* Its last result is the one that is written. */
} SqlBatch;

/* Replaces each folder by the files below it, but for hidden ones. */
bool batch_expand_folders(Arena *arena, StringList *recordings, Error *err);

/* Rows come in the order of the recordings. A recording that fails adds none and does not stop
 * the others, but the batch then fails at its end. A fault in the script stops it at once. */
bool batch_write(Arena *arena, const SqlBatch *batch, Out *out, OutputStyle style, Error *err);
/* The failure for a batch in which some recordings failed. Returns false. */
bool batch_report_failures(size_t failed, size_t total, Error *err);
