/* Merges the threads' calls by time, and finds the stack of each. */
#pragma once

#include "import/art/calls.h"

/* From one event of a thread to its next, while some call is open. */
typedef struct {
    CallTime from, to;
    uint32_t thread; /* An index of the Calls' threads. */
    RowId callsite;
    uint32_t method;      /* Of the call that begins with it, or METHOD_UNSTATED. */
    uint32_t depth;       /* Of that call. */
    const CallTime *exit; /* Of that call, or NULL if it has none. */
} CallStretch;

typedef VEC(CallStretch) CallStretches;

typedef struct CallOrder CallOrder;

/* Adds a frame for each method. It lives in the arena of `calls`. */
CallOrder *call_order_new(const Calls *calls);

/* Replaces `stretches` with the next few thousand. False if they are the last.
 * It uses the arenas of the calls and of their model. */
bool call_order_next(CallOrder *order, CallStretches *stretches);
