/* Reads the names of the slices that ART writes while a thread waits for a lock:
 *
 *     monitor contention with owner NAME (TID) at METHOD(FILE:LINE) waiters=N
 *         blocking from METHOD(FILE:LINE)
 *     Lock contention on WHAT (owner tid: TID)
 */
#pragma once

#include "analysis/trace/lookup.h"

typedef struct {
    Bytes signature; /* "void com.example.Cache.put(int)" */
    Bytes name;      /* "com.example.Cache.put" */
    Bytes source;    /* "Cache.java:12" */
} JavaMethod;

/* What the name leaves out is empty, or zero. */
typedef struct {
    bool is_monitor; /* A Java `synchronized`, and not one of ART's own locks. */
    int64_t owner_tid, waiters;
    Bytes owner_name, lock;
    JavaMethod owner_method, blocked_method;
} Contention;

/* False if the name is of neither kind. */
bool contention_parse(Bytes name, Contention *contention);

/* The slices of waits for a monitor that were recorded from start to end, in order of time. */
RowList contention_find_monitor_waits(Lookup *lookup);
/* The same for those that ART marked only as waits for "a monitor lock", with no method. */
RowList contention_find_nameless_waits(Lookup *lookup);
