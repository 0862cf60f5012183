/* Copies several models into one, for model/whole.h. It goes by the names of the columns, so a new
 * table needs nothing here unless it refers to rows under a new name. */
#pragma once

#include "model/placement.h"
#include "model/stats.h"

/* Every part must have been placed. The files of one machine share its threads, processes and
 * CPUs. The result lives as long as `arena`, and so must the parts. NULL if cancelled. */
Model *merge_parts(Arena *arena, WholeParts parts, Monitor *monitor, Error *err);

/* Sets metadata that tells of the whole. With NO_STR, the value is the number. */
void merge_note(Model *merged, const char *name, int64_t machine, StrId text, int64_t number);
/* Likewise for `stats`. */
void merge_count(Model *merged, const Stat *stat, int64_t value);

/* Whether it knows what a column of kind Ref refers to. Otherwise that becomes null. */
bool merge_knows_reference(TableId table, const char *column);
