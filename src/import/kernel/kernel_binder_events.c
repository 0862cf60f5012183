/* Calls between processes through Android's binder driver. */
#include "import/kernel/kernel_event.h"
#include "model/binder.h"

static void on_transaction(const KernelEvent *event)
{
    enum { ID = 1, TARGET_NODE, TO_PID, TO_TID, IS_REPLY, CODE, FLAGS };
    BinderTransaction sent = {
        .id = message_i32(&event->fields, ID),
        .target_node = message_i32(&event->fields, TARGET_NODE),
        .to_pid = event_u32(event, TO_PID),
        .to_tid = event_u32(event, TO_TID),
        .code = event_u32(event, CODE),
        .flags = event_u32(event, FLAGS),
        .is_reply = event_uint(event, IS_REPLY) == 1,
    };
    binder_transaction(event->state, event->ts, event->utid, &sent);
}

static void on_received(const KernelEvent *event)
{
    enum { ID = 1 };
    binder_received(event->state, event->ts, event->utid, message_i32(&event->fields, ID));
}

static void on_buffer(const KernelEvent *event)
{
    enum { DATA_SIZE = 1, OFFSETS_SIZE = 3 };
    binder_buffer(event->state, event->utid, event_uint(event, DATA_SIZE),
                  event_uint(event, OFFSETS_SIZE));
}

static void on_return(const KernelEvent *event)
{
    enum { COMMAND = 1 };
    binder_return(event->state, event->ts, event->utid, event_u32(event, COMMAND));
}

static void on_lock(const KernelEvent *event)
{
    binder_lock(event->state, event->ts, event->utid, *(const BinderLock *)event->rule);
}

static void start(Trackers *trackers, KernelRoute *routes)
{
    static const BinderLock waiting = BINDER_LOCK_WAITING, held = BINDER_LOCK_HELD,
                            released = BINDER_LOCK_NONE;
    Binder *binder = binder_new(trackers);
    routes[FTRACE_BINDER_TRANSACTION] = (KernelRoute){on_transaction, binder};
    routes[FTRACE_BINDER_TRANSACTION_RECEIVED] = (KernelRoute){on_received, binder};
    routes[FTRACE_BINDER_TRANSACTION_ALLOC_BUF] = (KernelRoute){on_buffer, binder};
    routes[FTRACE_BINDER_RETURN] = (KernelRoute){on_return, binder};
    routes[FTRACE_BINDER_LOCK] = (KernelRoute){on_lock, binder, &waiting};
    routes[FTRACE_BINDER_LOCKED] = (KernelRoute){on_lock, binder, &held};
    routes[FTRACE_BINDER_UNLOCK] = (KernelRoute){on_lock, binder, &released};
}

const KernelGroup kernel_binder_events = {start};
