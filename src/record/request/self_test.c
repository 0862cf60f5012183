#include "record/request/self_test.h"

#include "api/recording.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/os/system.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"
#include "model/schema_trace.h"
#include "record/android/devices.h"
#include "record/check.h"
#include "record/request/review.h"
#include "record/request/target.h"

#define DEFAULT_DURATION (3 * NS_PER_SECOND)

enum { SAMPLE_HZ = 100 };

typedef struct {
    const char *name;
    RecordKind kind;
    unsigned presets;
    uint64_t sample_hz;
    bool needs_app;
    RowId (*count_rows)(const Model *model); /* It must have rows... */
    const char *rows;                        /* ...which are these. */
} Trial;

/* An app is launched for most, since one that sits idle gives nothing to record. */
static const Trial trials[] = {
    {.name = "System trace",
     .kind = RECORD_TRACE,
     .presets = PRESET_CPU,
     .count_rows = sched_row_count,
     .rows = "thread switches"},
    {.name = "Frames",
     .kind = RECORD_TRACE,
     .presets = PRESET_FRAMES,
     .count_rows = slice_row_count,
     .rows = "slices"},
    {.name = "Memory counters",
     .kind = RECORD_TRACE,
     .presets = PRESET_MEMORY,
     .count_rows = counter_row_count,
     .rows = "counter values"},
    {.name = "Startup",
     .kind = RECORD_TRACE,
     .presets = PRESET_STARTUP,
     .needs_app = true,
     .count_rows = slice_row_count,
     .rows = "slices"},
    {.name = "Stack samples in a trace",
     .kind = RECORD_TRACE,
     .sample_hz = SAMPLE_HZ,
     .needs_app = true,
     .count_rows = perf_sample_row_count,
     .rows = "samples"},
    {.name = "CPU profile",
     .kind = RECORD_CPU,
     .needs_app = true,
     .count_rows = perf_sample_row_count,
     .rows = "samples"},
    {.name = "Event counts", .kind = RECORD_COUNTS, .needs_app = true, .rows = "events counted"},
    {.name = "Native heap profile",
     .kind = RECORD_HEAP,
     .needs_app = true,
     .count_rows = heap_profile_allocation_row_count,
     .rows = "allocation records"},
    {.name = "Java heap dump",
     .kind = RECORD_JAVA_HEAP,
     .needs_app = true,
     .count_rows = heap_graph_object_row_count,
     .rows = "objects"},
};

/* Stands between a recorder and the user, to keep what the recorder says for the report. */
typedef struct {
    Monitor monitor;
    Monitor *outer;
    const char *step;
    Out *notices;
} Listener;

static void pass_progress(Monitor *monitor, const char *step, uint64_t done, uint64_t total)
{
    const Listener *listener = monitor->context;
    if (monitor_stop_requested(listener->outer))
        atomic_store(&monitor->stop_requested, true);
    if (step)
        monitor_progress(listener->outer, listener->step, done, total);
}

static void keep_warning(Monitor *monitor, NoticeKind kind, const char *text)
{
    const Listener *listener = monitor->context;
    if (kind == NOTICE_WARNING)
        out_printf(listener->notices, "%s\n", text);
}

static RecordRequest request_for(const Trial *trial, const RecordRequest *base, const char *output)
{
    RecordRequest request = *base;
    request.kind = trial->kind;
    request.trace = (TraceRequest){.presets = trial->presets, .sample_hz = trial->sample_hz};
    request.output = trial->kind == RECORD_COUNTS ? NULL : output;
    if (!trial->needs_app && trial->presets != PRESET_FRAMES)
        request.target = (RecordTarget){.device = base->target.device};
    request.target.launch = request.target.apps.len > 0;
    /* A Java heap's dump knows how long it needs. */
    if (!base->has_duration && trial->kind != RECORD_JAVA_HEAP) {
        request.has_duration = true;
        request.duration_ns = DEFAULT_DURATION;
    }
    return request;
}

static HostCheck run_trial(Arena *arena, const Trial *trial, const RecordRequest *request,
                           Monitor *monitor)
{
    if (trial->needs_app && !request->target.apps.len)
        return (HostCheck){.name = trial->name, .detail = "not tried", .fix = "Add --app PACKAGE."};
    RecordResult result;
    Error failure;
    if (!record_run(arena, request, monitor, &result, &failure))
        return check_failed(arena, trial->name, failure.message);

    size_t count = 0;
    bool is_whole = !result.failure;
    for (size_t i = 0; i < result.counts.rows.len; i++)
        count += result.counts.rows.items[i].count > 0;
    if (trial->count_rows) {
        OpenOptions options = {.no_cache = true, .monitor = monitor};
        const Model *model = recording_open(arena, result.path, &options, &failure);
        if (!model)
            return check_failed(arena, trial->name, failure.message);
        count = trial->count_rows(model);
        is_whole &= record_review(arena, request, &result, model, monitor);
    }
    return (HostCheck){.name = trial->name,
                       .ok = count > 0 && is_whole,
                       .detail = arena_printf(arena, "%zu %s", count, trial->rows)};
}

typedef struct {
    Bytes text;
    const char *stand_in;
} Secret;

enum { SECRET_COUNT = 4 };

static const char *without_secrets(Arena *arena, const Secret *secrets, Bytes text)
{
    Out *out = out_to_memory(arena);
    while (text.len) {
        const Secret *secret = secrets;
        while (secret < secrets + SECRET_COUNT &&
               (secret->text.len < 2 ||
                !bytes_equal(bytes_take(text, secret->text.len), secret->text)))
            secret++;
        bool is_secret = secret < secrets + SECRET_COUNT;
        out_bytes(out, is_secret ? bytes_of(secret->stand_in) : bytes_take(text, 1));
        text = bytes_skip(text, is_secret ? secret->text.len : 1);
    }
    return out_cstring(out);
}

static bool add_check(Arena *arena, const Trial *trial, const RecordRequest *base, Monitor *monitor,
                      HostChecks *checks, Error *err)
{
    Arena *scratch = arena_new(arena);
    int fd;
    const char *output = file_temporary_named(scratch, &fd, err);
    if (!output)
        return false;
    Listener listener = {
        .monitor = {.on_progress = pass_progress, .on_notice = keep_warning, .context = &listener},
        .outer = monitor,
        .step = arena_printf(scratch, "Trying: %s", trial->name),
        .notices = out_to_memory(scratch),
    };
    RecordRequest request = request_for(trial, base, output);
    HostCheck check = run_trial(scratch, trial, &request, &listener.monitor);
    out_text(listener.notices, check.fix ? check.fix : "");

    Bytes app = bytes_of(record_target_app(&base->target));
    const Secret secrets[SECRET_COUNT] = {{bytes_of(output), "RECORDING"},
                                          {bytes_of(base->target.device), "SERIAL"},
                                          {bytes_cut(&app, ':'), "PACKAGE"},
                                          {bytes_of(os_usual_folder(arena, OS_FOLDER_HOME)), "~"}};
    Bytes said = bytes_trim(out_contents(listener.notices));
    check.detail = without_secrets(arena, secrets, bytes_of(check.detail));
    check.fix = said.len ? without_secrets(arena, secrets, said) : NULL;
    VEC_PUSH(arena, checks, check);
    arena_free(scratch);
    return true;
}

bool self_test_run(Arena *arena, const RecordRequest *base, Monitor *monitor, SelfTest *report,
                   Error *err)
{
    AndroidDevice device;
    Adb adb;
    if (!adb_init(&adb, arena, monitor, err) ||
        !devices_choose(&adb, base->target.device, &device, err))
        return false;
    *report = (SelfTest){
        .device = arena_printf(arena, "%s%s, Android %s (API %d), %s, %s build%s", device.model,
                               device.is_emulator ? " (emulator)" : "", device.release, device.api,
                               device.abi, device.is_debug ? "debug" : "production",
                               device.is_root ? ", root" : "")};
    RecordRequest aimed = *base;
    aimed.target.device = device.serial;
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(trials) && !monitor_stop_requested(monitor); i++)
        ok = add_check(arena, &trials[i], &aimed, monitor, &report->checks, err);
    monitor_progress_end(monitor);
    return ok;
}
