#include "record/host/linux/ftrace/selection.h"

#include "base/suggest.h"
#include "codec/wildcard.h"
#include "record/host/linux/tracefs.h"

/* What tells threads and processes apart, and names them. */
#define IDENTITY                                                                                   \
    "task/task_newtask task/task_rename sched/sched_process_exit sched/sched_process_free"
#define SCHEDULING "sched/sched_switch sched/sched_waking sched/sched_wakeup_new"
#define FREQUENCY "power/cpu_frequency power/cpu_frequency_limits power/suspend_resume"
#define RECLAIM                                                                                    \
    "vmscan/mm_vmscan_direct_reclaim_begin vmscan/mm_vmscan_direct_reclaim_end "                   \
    "vmscan/mm_vmscan_kswapd_wake vmscan/mm_vmscan_kswapd_sleep"

#define CPU_PRESET SCHEDULING " " FREQUENCY " power/cpu_idle"
/* Without kmem/rss_stat, which fires for nearly every page fault. */
#define MEMORY_PRESET SCHEDULING " " RECLAIM " oom/oom_score_adj_update oom/mark_victim"

/* Those of atrace's categories that mean something outside Android. */
static const struct {
    const char *name, *events;
} categories[] = {
    {"sched", SCHEDULING},       {"freq", FREQUENCY},
    {"idle", "power/cpu_idle"},  {"irq", "irq/*"},
    {"workq", "workqueue/*"},    {"disk", "block/block_rq_issue block/block_rq_complete"},
    {"memory", "kmem/rss_stat"}, {"memreclaim", RECLAIM},
    {"pagecache", "filemap/*"},
};

typedef struct {
    const Instance *instance;
    Bundler *bundler;
} Selection;

static bool describe(Selection selection, const char *group, const char *name)
{
    Arena *arena = selection.instance->arena;
    Bytes format = tracefs_event_file(arena, selection.instance->root, group, name, "format");
    if (format.len)
        bundler_add_event(selection.bundler, name, format_parse(arena, format));
    return format.len > 0;
}

static bool enable_event(Selection selection, const char *group, const char *name)
{
    Error ignored;
    const char *file = arena_printf(selection.instance->arena, "events/%s/%s/enable", group, name);
    return describe(selection, group, name) &&
           instance_set(selection.instance, file, "1", &ignored);
}

/* "GROUP/NAME" or "GROUP:NAME", where NAME may have wildcards, or all of a group. False if nothing
 * matches. */
static bool enable_pattern(Selection selection, Bytes pattern)
{
    Arena *arena = selection.instance->arena;
    const char *group =
        arena_cstring(arena, bytes_cut(&pattern, bytes_contains(pattern, ":") ? ':' : '/'));
    if (pattern.len && !bytes_contains(pattern, "*") && !bytes_contains(pattern, "?"))
        return enable_event(selection, group, arena_cstring(arena, pattern));
    StringList names = tracefs_events(arena, selection.instance->root, group);
    bool any = false;
    for (size_t i = 0; i < names.len; i++)
        if (pattern.len == 0 || wildcard_match(pattern, bytes_of(names.items[i])))
            any |= enable_event(selection, group, names.items[i]);
    return any;
}

static bool enable_list(Selection selection, const char *patterns)
{
    bool any = false;
    for (Bytes rest = bytes_of(patterns), word; (word = bytes_cut_word(&rest)).len;)
        any |= enable_pattern(selection, word);
    return any;
}

static bool enable_word(Selection selection, const char *word)
{
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if (strcmp(word, categories[i].name) == 0)
            return enable_list(selection, categories[i].events);
    return enable_list(selection, word);
}

static void describe_missing(const char *word, Error *err)
{
    Suggestion suggestion = {.typed = bytes_of(word)};
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if (strcmp(word, categories[i].name) != 0)
            suggest_consider(&suggestion, categories[i].name);
    error_set(err, ERROR_USAGE, "this machine has no event or category '%s'", word);
    suggest_hint(&suggestion, err);
}

bool selection_enable(const Instance *instance, const HostTraceOptions *options, Bundler *bundler,
                      Monitor *monitor, Error *err)
{
    Selection selection = {instance, bundler};
    describe(selection, "ftrace", "print"); /* Markers, which are always on. */
    enable_list(selection, IDENTITY);
    bool any = options->cpu && enable_list(selection, CPU_PRESET);
    any |= options->memory && enable_list(selection, MEMORY_PRESET);

    StringList missing = {0};
    for (size_t i = 0; i < options->events.len; i++) {
        if (enable_word(selection, options->events.items[i]))
            any = true;
        else
            VEC_PUSH(instance->arena, &missing, options->events.items[i]);
    }
    for (size_t i = 0; i < missing.len; i++) {
        describe_missing(missing.items[i], err);
        if (!any)
            return error_hint(err, "`sonde stat --list` shows its tracepoints.");
        monitor_warn(monitor, "%s", err->message);
    }
    return any || error_set(err, ERROR_UNSUPPORTED, "this kernel has no scheduling tracepoints");
}
