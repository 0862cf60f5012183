/* Nests slices on their tracks during an import. Each track's events must come in order of time.
 * Functions that return a slice give NO_ROW if the event made or matched none. */
#pragma once

#include "model/args.h"
#include "model/schema_trace.h"

enum { SLICES_MAX_DEPTH = 512 };
#define DUR_UNFINISHED INT64_C(-1)

typedef struct {
    int64_t ts;
    RowId track; /* NO_ROW makes the event do nothing. */
    /* In an end, these choose the innermost open slice that has them; NO_STR matches any. */
    StrId name, category;
    const Arg *args; /* Copied. */
    size_t arg_count;
    bool has_spare_track; /* Where the caller will put it if it straddles, so that is no loss. */
} SliceEvent;

typedef struct Slices Slices;

/* Lives as long as `arena`. One for each model. */
Slices *slices_new(Arena *arena, Model *model);

RowId slices_begin(Slices *slices, const SliceEvent *event);
RowId slices_end(Slices *slices, const SliceEvent *event);
/* A slice whose length is known; zero is an instant. One that would straddle the end of an
 * enclosing slice is dropped and counted. */
RowId slices_complete(Slices *slices, const SliceEvent *event, int64_t dur);
/* Gives the event's args to the open slice that it would end. */
RowId slices_add_args(Slices *slices, const SliceEvent *event);

/* The slice that was last started on the track and has not been left since. */
RowId slices_innermost(const Slices *slices, RowId track);

/* A slice's arg_set_id is written some time after it has ended. This reads it once it is. */
ArgSetId slices_args_of(Slices *slices, RowId slice);

/* Writes every arg_set_id that is left, also those of slices that are still open. */
void slices_finish(Slices *slices);
