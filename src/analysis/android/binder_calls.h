/* Follows a binder call from its client's slice to the server's. */
#pragma once

#include "analysis/trace/lookup.h"

typedef struct {
    RowId client, server; /* Slices. */
    RowId method;         /* The server's AIDL or HIDL slice, or NO_ROW. */
    bool is_sync;
} BinderCall;

/* Whether a slice of this name is a client's side of a call. */
bool binder_calls_is_client(Bytes name);
/* False if the trace does not show the call arriving. */
bool binder_calls_follow(Lookup *lookup, RowId client, BinderCall *call);
/* False if an end of the call is missing, so that its durations mean nothing. */
bool binder_calls_is_whole(const Lookup *lookup, const BinderCall *call);
