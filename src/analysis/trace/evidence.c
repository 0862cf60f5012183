#include "analysis/trace/evidence.h"

#include <assert.h>
#include <stdio.h>

#include "analysis/facts/slice_meanings.h"
#include "analysis/trace/recorder_setup.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"
#include "model/schema_trace.h"

#define FTRACE "linux.ftrace"

enum {
    APP_TIMING = PURPOSE_FRAMES | PURPOSE_STARTUP,
    EVERY_PURPOSE = PURPOSE_CPU | PURPOSE_MEMORY | PURPOSE_POWER | APP_TIMING,
};

const EvidenceSpec evidence_specs[EVIDENCE_COUNT] = {
    [EVIDENCE_SCHEDULING] =
        {
            .name = "scheduling",
            .title = "the thread switches",
            .question = "Who used the CPUs?",
            .source = FTRACE,
            .words = "sched/sched_switch",
            .category = "sched",
            .purposes = EVERY_PURPOSE,
        },
    [EVIDENCE_WAKEUPS] =
        {
            .name = "wakeups",
            .title = "the wake-ups",
            .question = "Who woke a thread?",
            .source = FTRACE,
            .words = "sched/sched_waking sched/sched_wakeup_new",
            .category = "sched",
            .purposes = EVERY_PURPOSE,
        },
    [EVIDENCE_BLOCKED_REASONS] =
        {
            .name = "blocked_reasons",
            .title = "the reasons for blocked threads",
            .question = "Was a wait for the disk?",
            .source = FTRACE,
            .words = "sched/sched_blocked_reason",
            .category = "sched",
            .purposes = EVERY_PURPOSE,
            .needs_android = true,
        },
    [EVIDENCE_FREQUENCY] =
        {
            .name = "cpu_frequency",
            .title = "CPU frequencies",
            .question = "Was a core slow or capped?",
            .source = FTRACE,
            .words = "power/cpu_frequency power/cpu_frequency_limits",
            .category = "freq",
            .purposes = PURPOSE_CPU | APP_TIMING,
        },
    [EVIDENCE_PROCESS_NAMES] =
        {
            .name = "process_names",
            .title = "the names of processes",
            .question = "What are the processes called?",
            .source = "linux.process_stats",
            .settings = "scan_all_processes_on_start: true",
            .purposes = EVERY_PURPOSE,
        },
    [EVIDENCE_SLICES] =
        {
            .name = "slices",
            .title = "atrace's slices",
            .question = "What was an app doing?",
            .source = FTRACE,
            .words = "gfx view am",
            .category = "view",
            .settings = "atrace_apps: \"*\"",
            .purposes = APP_TIMING,
            .needs_android = true,
        },
    [EVIDENCE_FRAME_TIMELINE] =
        {
            .name = "frame_timeline",
            .title = "the frame timelines",
            .question = "Which frames were late? (Android 12+)",
            .source = "android.surfaceflinger.frametimeline",
            .purposes = APP_TIMING,
            .needs_android = true,
        },
    [EVIDENCE_BINDER] =
        {
            .name = "binder",
            .title = "the binder calls",
            .question = "Which server did a call wait for?",
            .source = FTRACE,
            .words = "binder_driver aidl",
            .purposes = APP_TIMING,
            .needs_android = true,
        },
    [EVIDENCE_RUNTIME] =
        {
            .name = "runtime",
            .title = "the Java runtime's slices",
            .question = "Was it a Java lock or the GC?",
            .source = FTRACE,
            .words = "dalvik",
            .purposes = PURPOSE_MEMORY | APP_TIMING,
            .needs_android = true,
            .is_occasional = true,
        },
    [EVIDENCE_RECLAIM] =
        {
            .name = "memory_pressure",
            .title = "the kernel's reclaims of memory",
            .question = "Was the system short of memory?",
            .source = FTRACE,
            .words = "memreclaim",
            .purposes = PURPOSE_MEMORY | APP_TIMING,
            .needs_android = true,
            .is_occasional = true,
        },
    [EVIDENCE_MEMORY] =
        {
            .name = "memory",
            .title = "the memory counters",
            .question = "How large did a process grow?",
            .source = "linux.process_stats",
            .settings = "proc_stats_poll_ms: 250",
            .purposes = PURPOSE_MEMORY,
        },
    [EVIDENCE_SAMPLES] =
        {
            .name = "samples",
            .title = "the stack samples",
            .question = "Which functions ran?",
            .source = "linux.perf",
            .settings = "timebase { frequency: 1000 } callstack_sampling {}",
        },
    [EVIDENCE_ENERGY] =
        {
            .name = "energy",
            .title = "the readings of the battery and the power rails",
            .question = "How much energy was used?",
            .source = "android.power",
            .settings = "battery_counters: BATTERY_COUNTER_CHARGE collect_power_rails: true",
            .purposes = PURPOSE_POWER,
            .needs_android = true,
        },
    [EVIDENCE_WAKELOCKS] =
        {
            .name = "wakelocks",
            .title = "the wakelocks",
            .question = "What kept the device awake?",
            .source = FTRACE,
            .words = "power",
            .settings = "atrace_apps: \"*\"",
            .purposes = PURPOSE_POWER,
            .needs_android = true,
            .is_occasional = true,
        },
};

Bytes evidence_key_word(EvidenceKind kind)
{
    Bytes words = bytes_of(evidence_specs[kind].words);
    return bytes_cut_word(&words);
}

/* A source that also serves another kind does not tell which of them was asked for. */
static bool was_asked(const Model *model, EvidenceKind kind)
{
    const EvidenceSpec *spec = &evidence_specs[kind];
    if (!spec->words)
        return kind != EVIDENCE_MEMORY && recorder_setup_has_source(model, spec->source);
    return recorder_setup_has_word(model, evidence_key_word(kind)) ||
           (spec->category && recorder_setup_has_word(model, bytes_of(spec->category)));
}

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
    return notes_is_method_trace(model) || notes_text(model, METADATA_FINGERPRINT).len ||
           frame_timeline_row_count(model) || package_list_row_count(model);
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
    has[EVIDENCE_RECLAIM] = model_find(model, "mm_vmscan_direct_reclaim").index;
    has[EVIDENCE_MEMORY] = has_track(model, "process_memory");
    has[EVIDENCE_SAMPLES] = perf_sample_row_count(model) > 0;
    has[EVIDENCE_ENERGY] = has_track(model, "power_rails") || has_track(model, "battery_counter");
    has[EVIDENCE_WAKELOCKS] =
        has_track(model, "app_wakelock_events") || model_find(model, "WakeLocks").index;
    for (EvidenceKind kind = 0; kind < EVIDENCE_COUNT; kind++) {
        evidence.was_asked[kind] = was_asked(model, kind);
        /* Other slices show that atrace took its categories. */
        has[kind] |=
            evidence_specs[kind].is_occasional && evidence.was_asked[kind] && has[EVIDENCE_SLICES];
    }
    /* An app's own events in Chrome's JSON or the tracing SDK have no config to change. */
    evidence.is_system_trace = has[EVIDENCE_SCHEDULING] || has[EVIDENCE_FRAME_TIMELINE] ||
                               has[EVIDENCE_MEMORY] || has_track(model, "meminfo") ||
                               has_track(model, "atrace_counter") ||
                               (evidence.is_android && slice_row_count(model) > 0);
    /* Nor is a heap profile meant to say more, for having the process's size beside it. */
    if (heap_dump_row_count(model) && !has[EVIDENCE_SCHEDULING])
        evidence.is_system_trace = false;
    /* A method trace and a report of dumpsys have no config either. */
    if (notes_is_method_trace(model) || bytes_is(notes_text(model, METADATA_FORMAT), "gfxinfo"))
        evidence.is_system_trace = false;
    return evidence;
}

typedef struct {
    char text[256];
} Settings;

static Settings settings_of(const EvidenceSpec *spec)
{
    Settings settings;
    char *end = settings.text + sizeof settings.text, *at = settings.text;
    Bytes rest = bytes_of(spec->words);
    for (Bytes word; (word = bytes_cut_word(&rest)).len;) {
        at += snprintf(at, (size_t)(end - at), "%s: \"%.*s\"%s",
                       bytes_contains(word, "/") ? "ftrace_events" : "atrace_categories",
                       BYTES_ARG(word), rest.len || spec->settings ? " " : "");
        assert(at < end);
    }
    snprintf(at, (size_t)(end - at), "%s", spec->settings ? spec->settings : "");
    return settings;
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
        const EvidenceSpec *gap = &evidence_specs[kind];
        Settings settings = settings_of(gap);
        if (gap->purposes == PURPOSE_POWER && !evidence->has[EVIDENCE_ENERGY] &&
            !evidence->was_asked[EVIDENCE_ENERGY] && !evidence->was_asked[kind])
            continue; /* Few traces are about power. */
        if (!evidence->has[kind] && (evidence->is_android || !gap->needs_android))
            document_row(sheet, (Value[]){value_string(gap->name), value_string(gap->question),
                                          value_string(gap->source),
                                          value_string(*settings.text ? settings.text : NULL)});
    }
}
