#include "analysis/trace/evidence.h"

#include "analysis/facts/slice_meanings.h"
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

/* Kinds of thread state, and how many have each detail. */
typedef struct {
    double sleeps, wakers, blocks, reasons;
} Coverage;

/* From a few blocks spread over the table, scaled to all of it. */
static Coverage estimate_coverage(const Model *model)
{
    enum { MOST_BLOCKS = 32 };
    const Table *table = thread_state_table(model);
    size_t step = table->row_count / BLOCK_ROWS / MOST_BLOCKS + 1;
    Coverage coverage = {0};
    Cell states[BLOCK_ROWS], wakers[BLOCK_ROWS], reasons[BLOCK_ROWS];
    for (size_t first = 0; first < table->row_count; first += step * BLOCK_ROWS) {
        size_t count = table_read_block(table, thread_state_column_state, (RowId)first, states);
        table_read(table, thread_state_column_waker_utid, (RowId)first, count, wakers);
        table_read(table, thread_state_column_io_wait, (RowId)first, count, reasons);
        for (size_t i = 0; i < count; i++) {
            char letter = model_cstring(model, cell_to_text(states[i]))[0];
            /* One that never ended needs no waker. */
            bool has_ended = thread_state_dur(model, (RowId)(first + i)) >= 0;
            coverage.sleeps += has_ended && letter != 'R' ? (double)step : 0;
            coverage.wakers += wakers[i] != CELL_NULL ? (double)step : 0;
            coverage.blocks += has_ended && letter == 'D' ? (double)step : 0;
            coverage.reasons += reasons[i] != CELL_NULL ? (double)step : 0;
        }
    }
    coverage.wakers += sched_wakeup_row_count(model);
    return coverage;
}

/* A few stray values do not let a question be answered. */
static bool covers_most(double part, double whole)
{
    return part > 0 && part >= whole / 2;
}

/* Whether the recording names most of the processes that it shows at work. */
static bool names_processes(const Model *model)
{
    double named = 0, all = 0;
    for (Upid upid = 0; upid < process_row_count(model); upid++) {
        bool is_named = process_name(model, upid).index;
        named += is_named;
        /* A short-lived one is often gone before the recorder can ask for its name. */
        all += is_named || (process_pid(model, upid) && process_start_ts(model, upid) == CELL_NULL);
    }
    return covers_most(named, all);
}

static bool has_frequencies(const Model *model)
{
    StrId type = model_find(model, "cpu_frequency");
    double count = 0;
    for (RowId track = 0; type.index && track < track_row_count(model); track++)
        count += str_same(track_type(model, track), type);
    return covers_most(count, cpu_row_count(model));
}

static bool has_track(const Model *model, const char *type)
{
    StrId wanted = model_find(model, type);
    for (RowId track = 0; wanted.index && track < track_row_count(model); track++)
        if (str_same(track_type(model, track), wanted))
            return true;
    return false;
}

bool evidence_is_android(const Model *model)
{
    static const char *const names[] = {"surfaceflinger", "system_server", "RenderThread", "logd"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (model_find(model, names[i]).index)
            return true;
    return notes_text(model, METADATA_FINGERPRINT).len || frame_timeline_row_count(model) ||
           package_list_row_count(model);
}

Evidence evidence_find(const Model *model)
{
    Evidence evidence = {.is_android = evidence_is_android(model)};
    bool *has = evidence.has;
    has[EVIDENCE_SCHEDULING] = sched_row_count(model) > 0;
    Coverage coverage = estimate_coverage(model);
    has[EVIDENCE_WAKEUPS] = covers_most(coverage.wakers, coverage.sleeps);
    has[EVIDENCE_BLOCKED_REASONS] = covers_most(coverage.reasons, coverage.blocks);
    has[EVIDENCE_FREQUENCY] = has_frequencies(model);
    has[EVIDENCE_PROCESS_NAMES] = names_processes(model);
    has[EVIDENCE_SLICES] = has_track(model, "thread_execution");
    has[EVIDENCE_FRAME_TIMELINE] = frame_timeline_row_count(model) > 0;
    has[EVIDENCE_BINDER] = model_find(model, "binder transaction").index && flow_row_count(model);
    has[EVIDENCE_RUNTIME] = slice_meanings_include_runtime(slice_meanings_of(model));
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
