/* sonde_wakelock: each time that a process or the kernel kept the device from sleeping. */
#pragma once

#include "analysis/math/span_set.h"
#include "model/derived.h"

/* Where two of them tell of the same time, the earlier in this list is believed. */
typedef enum {
    WAKELOCK_POWER_SERVICE,
    WAKELOCK_ATRACE,
    WAKELOCK_BATTERY_STATS,
    WAKELOCK_KERNEL,
} WakelockSource;

typedef struct {
    TimeSpan span;
    Bytes name;
    WakelockSource source;
    Upid upid;    /* The process that it was held for, or NO_ROW. */
    int64_t uid;  /* CELL_NULL if unknown. */
    bool is_open; /* Still held when the recording ended. */
    RowId slice;
} Wakelock;

/* All the holds of one name by one owner. */
typedef struct {
    const Wakelock *longest;
    int64_t count;
    Spans held;   /* A set. */
    int64_t time; /* Its length. */
    bool is_open;
} WakelockUse;

typedef VEC(WakelockUse) WakelockUses; /* Held for longest first. */

extern const Derivation wakelocks_derived;

static inline const WakelockUses *wakelocks_of(const Model *model)
{
    return derived_of(model, &wakelocks_derived)->value;
}

/* When any process of the app held one. NULL stands for all processes, but not for the kernel. */
Spans wakelocks_held_by(Arena *arena, const Model *model, const bool *in_app);
