/* Switches, wakeups, and the lives and names of tasks. */
#include "import/kernel/kernel_event.h"

/* The kernel prints a state as letters, and records it as bits. */
static StrId previous_state(const KernelEvent *event)
{
    Sched *sched = event->trackers->sched;
    Bytes letters = message_bytes(&event->fields, SWITCH_PREV_BITS);
    return letters.len
               ? sched_state_name(sched, task_state_from_text(letters))
               : sched_state_name_of_bits(sched, (uint16_t)event_uint(event, SWITCH_PREV_BITS));
}

static void on_switch(const KernelEvent *event)
{
    Threads *threads = event->trackers->threads;
    SchedSwitch change = {
        .ts = event->ts,
        .cpu = event->cpu,
        .next_priority = message_i32(&event->fields, SWITCH_NEXT_PRIORITY),
        .prev_state = previous_state(event),
    };
    change.prev = event_thread(event, SWITCH_PREV_TID);
    change.next = event_thread(event, SWITCH_NEXT_TID);
    threads_set_name(threads, change.next, event_text(event, SWITCH_NEXT_COMM),
                     THREAD_NAME_KERNEL_EVENT);
    threads_set_name(threads, change.prev, event_text(event, SWITCH_PREV_COMM),
                     THREAD_NAME_KERNEL_EVENT);
    sched_switch(event->trackers->sched, &change);
}

static void on_waking(const KernelEvent *event)
{
    Utid utid = event_thread(event, WAKE_TID);
    threads_set_name(event->trackers->threads, utid, event_text(event, WAKE_COMM),
                     THREAD_NAME_KERNEL_EVENT);
    sched_waking(event->trackers->sched, event->ts, utid, event->utid, event->irq_context);
}

static void on_wakeup(const KernelEvent *event)
{
    SchedWakeup wakeup = {
        .ts = event->ts,
        .irq_context = event->irq_context,
        .cpu = event->cpu,
        .tid = event_u32(event, WAKE_TID),
        .waker = event->utid,
    };
    sched_wakeup(event->trackers->sched, &wakeup);
}

static void on_blocked_reason(const KernelEvent *event)
{
    enum { TID = 1, CALLER = 2, IO_WAIT = 3 };
    sched_blocked_reason(event->trackers->sched, event_thread(event, TID),
                         event_uint(event, IO_WAIT) != 0, event_symbol(event, CALLER));
}

static void on_new_task(const KernelEvent *event)
{
    enum { TID = 1, COMM = 2, CLONE_FLAGS = 3 };
    trackers_new_task(event->trackers, event->ts, event->utid, event_u32(event, TID),
                      event_text(event, COMM), event_uint(event, CLONE_FLAGS));
}

static void on_rename(const KernelEvent *event)
{
    enum { TID = 1, NEW_COMM = 3 };
    /* Linux 6.14 dropped the tid, since a task nearly always renames itself. */
    uint32_t tid = message_has(&event->fields, TID) ? event_u32(event, TID) : event->tid;
    trackers_rename_task(event->trackers, tid, event_text(event, NEW_COMM));
}

static void on_free(const KernelEvent *event)
{
    enum { TID = 2 };
    threads_end(event->trackers->threads, event->ts, event_u32(event, TID));
}

static void start(Trackers *trackers, KernelRoute *routes)
{
    (void)trackers;
    routes[FTRACE_SCHED_SWITCH].handle = on_switch;
    routes[FTRACE_SCHED_WAKING].handle = on_waking;
    routes[FTRACE_SCHED_WAKEUP].handle = on_wakeup;
    routes[FTRACE_SCHED_WAKEUP_NEW].handle = on_wakeup;
    routes[FTRACE_SCHED_BLOCKED_REASON].handle = on_blocked_reason;
    routes[FTRACE_TASK_NEWTASK].handle = on_new_task;
    routes[FTRACE_TASK_RENAME].handle = on_rename;
    routes[FTRACE_SCHED_PROCESS_FREE].handle = on_free;
}

const KernelGroup kernel_task_events = {start};
