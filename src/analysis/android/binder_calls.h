/* Follows a binder call from its client's slice to the server's. */
#pragma once

#include "analysis/trace/lookup.h"

typedef struct {
    RowId client, server; /* Slices. */
    RowId method;         /* The server's AIDL or HIDL slice, or NO_ROW. */
    bool is_sync;
} BinderCall;

typedef VEC(BinderCall) BinderCalls;

/* False if the trace does not show the call arriving. */
bool binder_calls_follow(Lookup *lookup, RowId client, BinderCall *call);
/* The calls with no end missing, so that their durations mean something. In order of time. */
BinderCalls binder_calls_find_whole(Lookup *lookup);
