/* Merges the threads' calls by time, and finds the stack of each. Whether an event enters or leaves
 * is hard to predict, so that is asked once here, and the kinds go into lists of their own. */
#pragma once

#include "import/art/calls.h"

/* Those less deep than SLICES_MAX_DEPTH are numbered from zero, as their slices will be. */
typedef struct {
    CallTime from;
    CallTime length; /* DUR_UNFINISHED and null, unless it ends in the same batch. */
    uint32_t path;   /* The hash of its stack. */
    RowId callsite;  /* Of that stack, once it is found. */
    RowId parent;    /* Its caller's number, or NO_ROW. */
    uint32_t thread; /* An index of the Calls' threads. */
    uint32_t method, depth;
} Call;

/* Of a numbered call that began in an earlier batch. */
typedef struct {
    RowId number;
    CallTime length;
} CallEnd;

/* From one event of a thread to its next. */
typedef struct {
    int64_t start;
    CallTime length;
    uint32_t thread;
    uint32_t open_calls;
    bool is_call; /* The batch's next call begins with it. */
} CallStretch;

/* All zeros is an empty one. */
typedef struct {
    VEC(Call) calls;
    VEC(CallEnd) ends;
    VEC(CallStretch) stretches;
} CallBatch;

typedef struct CallOrder CallOrder;

/* Adds a frame for each method. It lives in the arena of `calls`. */
CallOrder *call_order_new(const Calls *calls);

/* Refills `batch`, which lives in `arena`, from the next `event_count` events. */
void call_order_next(CallOrder *order, size_t event_count, Arena *arena, CallBatch *batch);

/* Takes each batch in turn, while another thread may be filling the next. It uses the arenas of the
 * calls and of their model. */
void call_order_find_callsites(const CallOrder *order, CallBatch *batch);
