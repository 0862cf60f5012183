/* Ranks the processes by how likely each is to be what the user is working on: first by what was
 * recorded, launched, touched and focused, and only then by how much each drew and ran. */
#include "analysis/android/startups.h"
#include "analysis/derived.h"
#include "analysis/facts/app.h"
#include "analysis/facts/frames.h"
#include "analysis/facts/identity.h"
#include "analysis/facts/process_names.h"
#include "analysis/trace/cpu_time.h"
#include "analysis/trace/evidence.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "model/attributes.h"
#include "model/schema_core.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"

// clang-format off
#define APP_COLUMNS(X, T) \
    X(T, name,   Text, COL_PLAIN, "What --app takes") \
    X(T, upid,   Ref,  COL_PLAIN, "Its main process") \
    X(T, reason, Text, COL_PLAIN, "recorded, launched, touched, focused, drew or busiest")
// clang-format on

TABLE_DECLARE(sonde_app, AppRow, APP_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_app, APP_COLUMNS,
             "The apps that the recording may be about. Commands take the one with id 0")

/* Activity is in nanoseconds of CPU time, or of what counts as that. */
#define DRAWING_WORTH 1e12
#define ACTIVE_WORTH 2e9 /* A busy main thread outweighs the status bar's drawing. */
#define FRAME_WORTH (16.0 * NS_PER_MS)
#define SLICE_WORTH (1.0 * NS_PER_MS)
#define SAMPLE_WORTH (1.0 * NS_PER_MS)
#define MARKED_WORTH 1e12 /* On Linux, a program that writes slices. */

enum {
    ACTIVE_FROM_SLICES = 20,
    /* Fewer are the taps that open an app, or the keys typed into it. */
    SHELL_TOUCHED_FROM = 10,
    /* A press and its release. A lone event tells a window of a touch outside it. */
    APP_TOUCHED_FROM = 2,
    WORTH_THREADS_FROM = 100000, /* Rows. */
};

typedef enum { KIND_RECORDER, KIND_DAEMON, KIND_SHELL, KIND_PLATFORM, KIND_APP } ProcessKind;

typedef struct {
    Upid upid;
    ProcessKind kind;
    bool is_recorded, is_launched, has_frames;
    int64_t touches, focus_time;
    double activity;
} Process;

typedef struct {
    const Model *model;
    Lookup *lookup;
    bool is_android;
    const bool *command; /* See app_select_command. */
    Process *processes;  /* By upid. */
} Contest;

static bool is_recorder(Bytes name)
{
    static const char *const recorders[] = {"sonde",         "perfetto",    "traced",
                                            "traced_probes", "traced_perf", "perf",
                                            "trace-cmd",     "systing",     "bpftrace"};
    for (size_t i = 0; i < COUNT_OF(recorders); i++)
        if (bytes_is(bytes_basename(name), recorders[i]))
            return true;
    return bytes_contains(name, "tracebox");
}

/* A recorder that lists command lines may leave out the kernel's threads, which have none. */
static void demote_unlisted(const Contest *contest)
{
    const Model *model = contest->model;
    bool has_list = false;
    for (Upid upid = 0; upid < process_row_count(model); upid++)
        has_list |= process_pid(model, upid) == 1 && process_cmdline(model, upid).index;
    for (Upid upid = 0; has_list && upid < process_row_count(model); upid++) {
        Process *process = &contest->processes[upid];
        if (process->kind == KIND_APP && !process_cmdline(model, upid).index &&
            process_start_ts(model, upid) == CELL_NULL && process->activity < MARKED_WORTH)
            process->kind = KIND_DAEMON;
    }
}

static ProcessKind kind_of(const Model *model, Upid upid, bool is_android)
{
    static const char *const platform[] = {
        "com.android.", "com.google.android.", "android.",      "com.samsung.",
        "com.sec.",     "com.qualcomm.",       "androidx.test."};
    static const char *const shell[] = {"systemui", "launcher", "wallpaper", "inputmethod",
                                        "com.miui.home"};
    static const char *const daemons[] = {
        ".", "vendor.", "media.", "android.hardware.", "android.hidl.", "android.system."};
    Bytes name = process_names_get(model, upid);
    if (sched_row_count(model) && identity_is_kernel_thread(model, upid))
        return KIND_DAEMON;
    if (!is_android)
        return is_recorder(name) ? KIND_RECORDER : KIND_APP;
    /* No package has an "@", which is what marks a hardware service once its name is cut short. */
    if (!bytes_contains(name, ".") || bytes_contains(name, "/") || bytes_contains(name, "@"))
        return KIND_DAEMON;
    for (size_t i = 0; i < COUNT_OF(daemons); i++)
        if (bytes_starts_with(name, daemons[i]))
            return KIND_DAEMON;
    for (size_t i = 0; i < COUNT_OF(shell); i++)
        if (bytes_contains(name, shell[i]))
            return KIND_SHELL;
    for (size_t i = 0; i < COUNT_OF(platform); i++)
        if (bytes_starts_with(name, platform[i]))
            return KIND_PLATFORM;
    return KIND_APP;
}

static const bool *processes_named(const Contest *contest, Bytes name)
{
    Error absent;
    Arena *arena = contest->lookup->arena;
    return name.len ? app_select(arena, contest->model, arena_cstring(arena, name), &absent) : NULL;
}

static void mark_recorded(const Contest *contest, const bool *selection, ProcessKind least)
{
    for (Upid upid = 0; selection && upid < process_row_count(contest->model); upid++)
        if (selection[upid] && contest->processes[upid].kind >= least)
            contest->processes[upid].is_recorded = true;
}

static void find_recorded(const Contest *contest)
{
    enum { MOST_NAMES = 16 };
    const Model *model = contest->model;
    Bytes target = notes_text(model, METADATA_TARGET);
    Bytes names[] = {notes_text(model, METADATA_APP), attributes_text(model, ATTRIBUTE_APP),
                     bytes_basename(bytes_cut_word(&target))};
    for (size_t i = 0; i < COUNT_OF(names) && !contest->command; i++)
        mark_recorded(contest, processes_named(contest, names[i]), KIND_DAEMON);
    mark_recorded(contest, contest->command, KIND_RECORDER);
    /* Configs often list daemons such as lmkd here, only to have their markers. */
    StrId atrace_app = model_find(model, "config_atrace_app");
    for (RowId row = 0, count = 0; row < metadata_row_count(model); row++)
        if (str_same(metadata_name(model, row), atrace_app) && count++ < MOST_NAMES)
            mark_recorded(
                contest,
                processes_named(contest, model_text(model, metadata_str_value(model, row))),
                KIND_SHELL);
    for (RowId dump = 0; dump < heap_dump_row_count(model); dump++)
        contest->processes[heap_dump_upid(model, dump)].is_recorded = true;
}

static Process *process_of_slice(const Contest *contest, RowId slice)
{
    Upid upid = identity_track_process(contest->model, slice_track_id(contest->model, slice));
    return upid == NO_ROW ? NULL : &contest->processes[upid];
}

/* Going home is a launch of the launcher, which says nothing of what the recording is about. */
static void find_launched(const Contest *contest)
{
    const Startups *launches = startups_of(contest->model);
    for (size_t i = 0; i < launches->len; i++) {
        Upid upid = launches->items[i].upid;
        if (upid != NO_ROW && contest->processes[upid].kind != KIND_SHELL)
            contest->processes[upid].is_launched = true;
    }
}

/* Android marks an event on the thread that handles it, on a track of the process, or on both. */
static void find_touched(const Contest *contest)
{
    int64_t *off_thread =
        ARENA_ARRAY(contest->lookup->arena, int64_t, process_row_count(contest->model));
    RowList events = lookup_search(contest->lookup, ROLE_BIT(ROLE_INPUT));
    for (size_t i = 0; i < events.len; i++) {
        Process *process = process_of_slice(contest, events.items[i]);
        if (process && lookup_slice_thread(contest->lookup, events.items[i]) == NO_ROW)
            off_thread[process->upid]++;
        else if (process)
            process->touches++;
    }
    /* Without the view category, each window still counts the events that it has yet to handle. */
    const Model *model = contest->model;
    for (RowId track = 0; track < track_row_count(model); track++) {
        Upid upid = track_upid(model, track);
        if (upid == NO_ROW ||
            !bytes_starts_with(model_text(model, track_name(model, track)), "aq:pending:"))
            continue;
        int64_t queued = (int64_t)lookup_counters(contest->lookup, track).len / 2;
        contest->processes[upid].touches = MAX_OF(contest->processes[upid].touches, queued);
    }
    for (Upid upid = 0; upid < process_row_count(contest->model); upid++) {
        Process *process = &contest->processes[upid];
        process->touches = MAX_OF(process->touches, off_thread[upid]);
        if (process->touches <
            (process->kind <= KIND_SHELL ? SHELL_TOUCHED_FROM : APP_TOUCHED_FROM))
            process->touches = 0;
    }
}

/* system_server has a slice "PACKAGE/ACTIVITY" on a track "Focused app" or, on Android 12, a track
 * "focused app: PACKAGE". */
static void find_focused(const Contest *contest)
{
    const Model *model = contest->model;
    Arena *arena = contest->lookup->arena;
    IntMap times = {0}; /* By the hash of the package. */
    for (RowId track = 0; track < track_row_count(model); track++) {
        Bytes name = model_text(model, track_name(model, track));
        bool names_package = bytes_eat(&name, "focused app: ");
        if (!names_package && !bytes_is(name, "Focused app"))
            continue;
        RowSpan slices = lookup_slices(contest->lookup, track);
        for (size_t i = 0; i < slices.len; i++) {
            Bytes package =
                names_package
                    ? name
                    : process_names_package_in(lookup_slice_name(contest->lookup, slices.rows[i]));
            *intmap_slot(arena, &times, hash_bytes(package), NULL) +=
                (uint64_t)span_length(lookup_slice_span(contest->lookup, slices.rows[i]));
        }
    }
    for (Upid upid = 0; upid < process_row_count(model); upid++)
        if (contest->processes[upid].kind > KIND_SHELL)
            contest->processes[upid].focus_time =
                (int64_t)intmap_get(&times, hash_bytes(process_names_get(model, upid)), 0);
}

static void measure_activity(const Contest *contest)
{
    const Model *model = contest->model;
    Process *processes = contest->processes;
    const Frames *frames = frames_of(model);
    for (size_t i = 0; i < frames->len; i++) {
        Process *process = &processes[frames->items[i].upid];
        process->activity += process->has_frames ? FRAME_WORTH : DRAWING_WORTH;
        process->has_frames = true;
    }
    RowList waits = lookup_search(contest->lookup, ROLE_BIT(ROLE_MONITOR));
    for (size_t i = 0; i < waits.len; i++) {
        Process *process = process_of_slice(contest, waits.items[i]);
        if (process)
            process->activity += (double)MAX_OF(slice_dur(model, waits.items[i]), 0);
    }
    for (Utid utid = 0; utid < thread_row_count(model); utid++) {
        Upid upid = thread_upid(model, utid);
        if (upid == NO_ROW)
            continue;
        size_t count = lookup_thread_slices(contest->lookup, utid).len;
        processes[upid].activity +=
            (double)count * SLICE_WORTH +
            (double)lookup_samples(contest->lookup, utid).len * SAMPLE_WORTH;
        if (count && !contest->is_android)
            processes[upid].activity += MARKED_WORTH;
        if (count >= ACTIVE_FROM_SLICES &&
            (thread_is_main_thread(model, utid) == 1 ||
             bytes_is(model_text(model, thread_name(model, utid)), "CrRendererMain")))
            processes[upid].activity += ACTIVE_WORTH;
    }
    CpuTime time = cpu_time_measure(contest->lookup->arena, model, NULL);
    for (Upid upid = 0; upid < process_row_count(model); upid++)
        processes[upid].activity += (double)time.by_process[upid];
}

static double weighted(const Process *process, double amount)
{
    static const double likelihoods[] = {[KIND_RECORDER] = 1e-9,
                                         [KIND_DAEMON] = 1e-4,
                                         [KIND_SHELL] = 1e-3,
                                         [KIND_PLATFORM] = 1e-2,
                                         [KIND_APP] = 1};
    return amount * likelihoods[process->kind];
}

static int compare_processes(const void *left, const void *right)
{
    const Process *a = left, *b = right;
    int order = COMPARE(b->is_recorded, a->is_recorded);
    order = order ? order : COMPARE(b->is_launched, a->is_launched);
    /* An overlay that only listens gets the same touches as the window that answers them. */
    order = order ? order : COMPARE(b->touches && b->has_frames, a->touches && a->has_frames);
    order =
        order ? order : COMPARE(weighted(b, (double)b->touches), weighted(a, (double)a->touches));
    order = order ? order : COMPARE(b->focus_time, a->focus_time);
    order = order ? order : COMPARE(weighted(b, b->activity), weighted(a, a->activity));
    return order ? order : COMPARE(a->upid, b->upid);
}

static AppReason reason_of(const Process *process)
{
    if (process->is_recorded || process->is_launched)
        return process->is_recorded ? APP_RECORDED : APP_LAUNCHED;
    if (process->touches || process->focus_time)
        return process->touches ? APP_TOUCHED : APP_FOCUSED;
    return process->has_frames ? APP_DREW : APP_BUSIEST;
}

static AppCandidate candidate_of(Arena *arena, const Contest *contest, const Process *process)
{
    /* In a system trace, a command and its children are one app, under the command's name. */
    bool is_command =
        contest->command && contest->command[process->upid] && sched_row_count(contest->model);
    Upid owner = is_command ? app_find_command(contest->model) : process->upid;
    Bytes name = process_names_get(contest->model, owner), rest = name;
    Bytes selector = process->kind >= KIND_SHELL && contest->is_android ? bytes_cut(&rest, ':')
                     : bytes_starts_with(name, "/") || bytes_starts_with(name, ".")
                         ? bytes_basename(name)
                         : name;
    AppCandidate candidate = {
        .name = identity_describe_process(arena, contest->model, owner),
        .selector = selector.len ? arena_cstring(arena, selector)
                                 : arena_printf(arena, "%lld",
                                                (long long)process_pid(contest->model, owner)),
        .upid = process->upid,
        .reason = reason_of(process),
        .is_named = selector.len > 0,
        .is_app = process->kind >= KIND_SHELL,
        .has_frames = process->has_frames,
    };
    if (contest->is_android && candidate.is_app)
        candidate.name = candidate.selector;
    return candidate;
}

typedef enum { FACT_NAMES, FACT_CPU_TIME, FACT_SLICES_BY_TRACK, FACT_FRAMES, FACT_COUNT } Fact;

/* The contest asks for each of these in any case, but one after another. */
static bool prepare_fact(void *context, size_t fact, Error *err)
{
    (void)err;
    const Model *model = context;
    if (fact == FACT_NAMES)
        derived_of(model, &process_names_derived);
    else if (fact == FACT_CPU_TIME)
        derived_of(model, &cpu_time_derivation);
    else if (fact == FACT_SLICES_BY_TRACK)
        derived_index(model, slice_table(model), slice_column_track_id);
    else
        frames_of(model);
    return true;
}

static bool derive(DerivedBuild *build, Error *err)
{
    const Model *model = build->model;
    if ((uint64_t)slice_row_count(model) + sched_row_count(model) >= WORTH_THREADS_FROM &&
        !parallel_for(FACT_COUNT, prepare_fact, (void *)model, err))
        return false;
    RowId count = process_row_count(model);
    Contest contest = {.model = model,
                       .lookup = lookup_new(build->scratch, model),
                       .is_android = evidence_is_android(model),
                       .command = app_select_command(build->scratch, model),
                       .processes = ARENA_ARRAY(build->scratch, Process, count)};
    for (Upid upid = 0; upid < count; upid++)
        contest.processes[upid] =
            (Process){.upid = upid, .kind = kind_of(model, upid, contest.is_android)};
    find_recorded(&contest);
    find_launched(&contest);
    find_touched(&contest);
    find_focused(&contest);
    measure_activity(&contest);
    if (!contest.is_android)
        demote_unlisted(&contest);
    qsort(contest.processes, count, sizeof *contest.processes, compare_processes);

    AppCandidates *candidates = ARENA_NEW(build->arena, AppCandidates);
    StrPool *strings = derived_own_strings(build);
    StrPool *listed = strpool_new(build->scratch);
    for (const Process *process = contest.processes; process < contest.processes + count;
         process++) {
        if (process->activity == 0 && reason_of(process) == APP_BUSIEST)
            continue;
        AppCandidate candidate = candidate_of(build->arena, &contest, process);
        VEC_PUSH(build->arena, candidates, candidate);
        if (!app_is_worth_naming(&candidate) ||
            strpool_find(listed, bytes_of(candidate.selector)).index)
            continue;
        strpool_intern_cstring(listed, candidate.selector);
        AppRow row = {.name = strpool_intern_cstring(strings, candidate.selector),
                      .upid = candidate.upid,
                      .reason = strpool_intern_cstring(strings, app_reason_name(candidate.reason))};
        sonde_app_append(build->result.tables[0], &row);
    }
    build->result.value = candidates;
    return true;
}

const Derivation app_derived = {
    .build = derive,
    .needs = {&frames_derivation, &launches_derived, &cpu_time_derivation},
    .specs = {&sonde_app_spec},
    .module = FACTS_MODULE};
