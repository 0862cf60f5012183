/* Who a row of a trace belongs to, and what to call them. */
#pragma once

#include "codec/value.h"
#include "model/model.h"

/* Directly or through its thread. NO_ROW if it has none. */
Upid identity_track_process(const Model *model, RowId track);

/* False for NO_ROW, and where the recording does not give the parent. */
bool identity_is_kernel_thread(const Model *model, Upid upid);

/* Null for NO_ROW. */
Value identity_pid(const Model *model, Upid upid);
Value identity_process_name(const Model *model, Upid upid);

/* For a sentence: "RenderThread (1234) of com.example", or as much of that as is known.
 * The process is left out if it is `own`. */
const char *identity_describe_thread(Arena *arena, const Model *model, Utid utid, Upid own);
const char *identity_describe_process(Arena *arena, const Model *model, Upid upid);
