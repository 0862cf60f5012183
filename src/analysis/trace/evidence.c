#include "analysis/trace/evidence.h"

#include "model/notes.h"
#include "model/schema_core.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"
#include "model/schema_trace.h"

typedef struct {
    const char *name, *question, *source, *settings;
    bool needs_android;
} Gap;

static const Gap gaps[EVIDENCE_COUNT] = {
    [EVIDENCE_SCHEDULING] = {"scheduling", "Who used the CPUs?", "linux.ftrace",
                             "ftrace_events: \"sched/sched_switch\""},
    [EVIDENCE_WAKEUPS] = {"wakeups", "Who woke a thread?", "linux.ftrace",
                          "ftrace_events: \"sched/sched_waking\""},
    [EVIDENCE_BLOCKED_REASONS] = {"blocked_reasons", "Was a wait for the disk?", "linux.ftrace",
                                  "ftrace_events: \"sched/sched_blocked_reason\"", true},
    [EVIDENCE_FREQUENCY] = {"cpu_frequency", "Was a core slow or capped?", "linux.ftrace",
                            "ftrace_events: \"power/cpu_frequency\" "
                            "ftrace_events: \"power/cpu_frequency_limits\""},
    [EVIDENCE_PROCESS_NAMES] = {"process_names", "What are the processes called?",
                                "linux.process_stats", "scan_all_processes_on_start: true"},
    [EVIDENCE_SLICES] = {"slices", "What was an app doing?", "linux.ftrace",
                         "atrace_categories: \"gfx\" atrace_categories: \"view\" "
                         "atrace_categories: \"am\" atrace_apps: \"*\"",
                         true},
    [EVIDENCE_FRAME_TIMELINE] = {"frame_timeline", "Which frames were late? (Android 12+)",
                                 "android.surfaceflinger.frametimeline", NULL, true},
    [EVIDENCE_BINDER] = {"binder", "Which server did a call wait for?", "linux.ftrace",
                         "atrace_categories: \"binder_driver\" atrace_categories: \"aidl\"", true},
    [EVIDENCE_RUNTIME] = {"runtime", "Was it a Java lock or the GC?", "linux.ftrace",
                          "atrace_categories: \"dalvik\"", true},
    [EVIDENCE_MEMORY] = {"memory", "How large did a process grow?", "linux.process_stats",
                         "proc_stats_poll_ms: 250"},
    [EVIDENCE_SAMPLES] = {"samples", "Which functions ran?", "linux.perf",
                          "timebase { frequency: 1000 } callstack_sampling {}"},
};

static bool has_value(const Table *table, size_t column)
{
    for (RowId first = 0; first < table->row_count; first += BLOCK_ROWS) {
        const Block *block = &table->columns[column][first >> BLOCK_SHIFT];
        for (RowId i = 0;
             block->min <= block->max && i < MIN_OF(table->row_count - first, BLOCK_ROWS); i++)
            if (block_get(block, i) != CELL_NULL)
                return true;
    }
    return false;
}

static bool has_track(const Model *model, const char *type)
{
    StrId wanted = model_find(model, type);
    for (RowId track = 0; wanted.index && track < track_row_count(model); track++)
        if (str_same(track_type(model, track), wanted))
            return true;
    return false;
}

/* Names that ART gives its slices only when the dalvik category is on. */
static bool has_runtime_slices(const Model *model)
{
    static const char *const prefixes[] = {
        "Lock contention on ", "monitor contention with ", "JIT compiling ",   "VerifyClass ",
        "OpenDexFilesFromOat", "Background concurrent ",   "Background young "};
    for (uint32_t id = 1; id < strpool_id_limit(model->store.strings); id++)
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            if (bytes_starts_with(model_text(model, (StrId){id}), prefixes[i]))
                return true;
    return false;
}

static bool looks_like_android(const Model *model)
{
    static const char *const names[] = {"surfaceflinger", "system_server", "RenderThread", "logd"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (model_find(model, names[i]).index)
            return true;
    return notes_text(model, METADATA_FINGERPRINT).len || frame_timeline_row_count(model) ||
           package_list_row_count(model);
}

Evidence evidence_survey(const Model *model)
{
    Evidence evidence = {.is_android = looks_like_android(model)};
    bool *has = evidence.has;
    has[EVIDENCE_SCHEDULING] = sched_row_count(model) > 0;
    has[EVIDENCE_WAKEUPS] = has_value(thread_state_table(model), thread_state_column_waker_utid);
    has[EVIDENCE_BLOCKED_REASONS] =
        has_value(thread_state_table(model), thread_state_column_io_wait);
    has[EVIDENCE_FREQUENCY] = has_track(model, "cpu_frequency");
    has[EVIDENCE_PROCESS_NAMES] = has_value(process_table(model), process_column_name);
    has[EVIDENCE_SLICES] = has_track(model, "thread_execution");
    has[EVIDENCE_FRAME_TIMELINE] = frame_timeline_row_count(model) > 0;
    has[EVIDENCE_BINDER] = model_find(model, "binder transaction").index && flow_row_count(model);
    has[EVIDENCE_RUNTIME] = has_runtime_slices(model);
    has[EVIDENCE_MEMORY] = has_track(model, "process_memory");
    has[EVIDENCE_SAMPLES] = perf_sample_row_count(model) > 0;
    /* An app's own events in Chrome's JSON or the tracing SDK have no config to change. */
    evidence.is_system_trace = has[EVIDENCE_SCHEDULING] || has[EVIDENCE_FRAME_TIMELINE] ||
                               has[EVIDENCE_MEMORY] || has_track(model, "meminfo") ||
                               has_track(model, "atrace_counter") ||
                               (evidence.is_android && slice_row_count(model) > 0);
    /* Nor is a heap profile meant to say more, for having the process's size beside it. */
    if (heap_dump_row_count(model) && !has[EVIDENCE_SCHEDULING])
        evidence.is_system_trace = false;
    return evidence;
}

void evidence_add_gaps(const Evidence *evidence, Section *section, const char *key,
                       const char *title)
{
    static const RowColumn columns[] = {{"missing", ""},
                                        {"question", "Question"},
                                        {"data_source", "Data source"},
                                        {"settings", "Settings to add"}};
    Sheet *sheet = document_table(section, key, title, columns, COUNT_OF(columns));
    for (int kind = 0; evidence->is_system_trace && kind < EVIDENCE_COUNT; kind++) {
        const Gap *gap = &gaps[kind];
        if (!evidence->has[kind] && (evidence->is_android || !gap->needs_android))
            document_row(sheet, (Value[]){value_string(gap->name), value_string(gap->question),
                                          value_string(gap->source), value_string(gap->settings)});
    }
}
