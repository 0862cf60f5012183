/* Turns the binder driver's events into slices on the calling and serving threads, joined by
 * flows. Events must come in order of time. */
#pragma once

#include "model/trackers.h"

typedef struct {
    int32_t id; /* The driver's debug_id. */
    int32_t target_node;
    uint32_t to_pid, to_tid;
    uint32_t code, flags;
    bool is_reply;
} BinderTransaction;

typedef struct Binder Binder;

/* Lives as long as the trackers. */
Binder *binder_new(Trackers *trackers);

void binder_transaction(Binder *binder, int64_t ts, Utid utid, const BinderTransaction *sent);
void binder_received(Binder *binder, int64_t ts, Utid utid, int32_t id);
void binder_buffer(Binder *binder, Utid utid, uint64_t data_size, uint64_t offsets_size);
/* A binder_return event. Those that report a failure end the call that gets no reply. */
void binder_return(Binder *binder, int64_t ts, Utid utid, uint32_t command);

/* The global lock of kernels before 4.14. */
typedef enum { BINDER_LOCK_NONE, BINDER_LOCK_WAITING, BINDER_LOCK_HELD } BinderLock;
void binder_lock(Binder *binder, int64_t ts, Utid utid, BinderLock state);
