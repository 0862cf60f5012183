#include "record/host/linux/ftrace/messages.h"

#include "base/bytes.h"

static const EventMessage messages[] = {
    {"print", 3, {[2] = "buf"}},
    {"cpu_frequency", 11, {[1] = "state", "cpu_id"}},
    {"cpu_frequency_limits", 12, {[1] = "min_freq", "max_freq", "cpu_id"}},
    {"cpu_idle", 13, {[1] = "state", "cpu_id"}},
    {"sched_wakeup", 17, {[1] = "comm", "pid", "prio", "success", "target_cpu"}},
    {"softirq_entry", 24, {[1] = "vec"}},
    {"softirq_exit", 25, {[1] = "vec"}},
    {"softirq_raise", 26, {[1] = "vec"}},
    {"irq_handler_entry", 36, {[1] = "irq", "name"}},
    {"irq_handler_exit", 37, {[1] = "irq", "ret"}},
    {"mm_vmscan_direct_reclaim_begin", 46, {[1] = "order", "may_writepage", "gfp_flags"}},
    {"mm_vmscan_direct_reclaim_end", 47, {[1] = "nr_reclaimed"}},
    {"mm_vmscan_kswapd_wake", 48, {[1] = "nid", "order", "zid"}},
    {"mm_vmscan_kswapd_sleep", 49, {[1] = "nid"}},
    {"suspend_resume", 113, {[1] = "action", "val", "start"}},
    {"sched_wakeup_new", 114, {[1] = "comm", "pid", "prio", "success", "target_cpu"}},
    {"task_newtask", 235, {[1] = "pid", "comm", "clone_flags", "oom_score_adj"}},
    {"task_rename", 236, {[1] = "pid", "oldcomm", "newcomm", "oom_score_adj"}},
    {"sched_process_exec", 237, {[1] = "filename", "pid", "old_pid"}},
    {"sched_process_exit", 238, {[1] = "comm", "pid", "tgid", "prio"}},
    {"sched_process_fork", 239, {[1] = "parent_comm", "parent_pid", "child_comm", "child_pid"}},
    {"sched_process_free", 240, {[1] = "comm", "pid", "prio"}},
    {"rss_stat", 313, {[1] = "member", "size", "curr", "mm_id"}},
    {"oom_score_adj_update", 326, {[1] = "comm", "oom_score_adj", "pid"}},
    {"mark_victim", 334, {[1] = "pid"}},
    {"sched_migrate_task", 491, {[1] = "comm", "pid", "prio", "orig_cpu", "dest_cpu"}},
};

const EventMessage *messages_find(const char *event)
{
    for (size_t i = 0; i < COUNT_OF(messages); i++)
        if (strcmp(messages[i].event, event) == 0)
            return &messages[i];
    return NULL;
}
