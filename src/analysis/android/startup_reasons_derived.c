/* Gives each moment of a launch's main thread one reason, for android.startup.startup_breakdowns.
 */
#include "analysis/android/startups.h"
#include "analysis/derived.h"

// clang-format off
#define REASON_COLUMNS(X, T) \
    X(T, ts,              Int,  COL_PLAIN,    "Start") \
    X(T, dur,             Int,  COL_PLAIN,    "Length") \
    X(T, startup_id,      Int,  COL_PLAIN,    "The launch") \
    X(T, slice_id,        Ref,  COL_NULLABLE, "The innermost slice that has a reason") \
    X(T, thread_state_id, Ref,  COL_NULLABLE, "The thread's state") \
    X(T, reason,          Text, COL_PLAIN,    "What the time went on")
// clang-format on

TABLE_DECLARE(_startup_reason, ReasonRow, REASON_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_startup_reason, REASON_COLUMNS, "Stretches of each launch")

typedef struct {
    Lookup *lookup;
    Table *table;
    StrPool *strings;
} Divider;

/* The first that fits counts. A name that ends in "*" is a prefix. */
static const struct {
    const char *name, *reason;
} slice_reasons[] = {
    {"activityRestart", "activity_restart"},
    {"activityResume", "activity_resume"},
    {"activityStart", "activity_start"},
    {"bindApplication", "bind_application"},
    {"binder reply", "binder"},
    {"binder transaction", "binder"},
    {"Choreographer#doFrame*", "choreographer_do_frame"},
    {"clientTransactionExecuted", "client_transaction_executed"},
    {"Contending for pthread mutex", "mutex_contention"},
    {"dlopen*", "dlopen"},
    {"GC: Wait For*", "userspace_memory_reclaim"},
    {"inflate", "inflate"},
    {"Lock contention on a monitor lock*", "monitor_contention"},
    {"Lock contention*", "art_lock_contention"},
    {"mm_vmscan_direct_reclaim", "kernel_memory_reclaim"},
    {"monitor contention*", "monitor_contention"},
    {"OpenDexFilesFromOat*", "open_dex_files_from_oat"},
    {"ResourcesManager#getResources", "resources_manager_get_resources"},
    {"VerifyClass*", "verify_class"},
};

static const char *reason_of(const Lookup *lookup, RowId slice)
{
    Bytes name = lookup_slice_name(lookup, slice);
    for (size_t i = 0; i < COUNT_OF(slice_reasons) && slice_dur(lookup->model, slice) > 0; i++) {
        Bytes rest = bytes_of(slice_reasons[i].name);
        bool is_prefix = bytes_ends_with(rest, "*");
        Bytes wanted = bytes_cut(&rest, '*');
        if (bytes_equal(is_prefix ? bytes_take(name, wanted.len) : name, wanted))
            return slice_reasons[i].reason;
    }
    return NULL;
}

static Bytes choose_reason(const Lookup *lookup, RowId state, RowId slice)
{
    const Model *model = lookup->model;
    if (thread_state_io_wait(model, state) == 1)
        return BYTES("io");
    if (slice != NO_ROW)
        return bytes_of(reason_of(lookup, slice));
    return thread_state_irq_context(model, state) == 1
               ? BYTES("irq")
               : model_text(model, thread_state_state(model, state));
}

static void divide_state(const Divider *divider, const Startup *startup, RowId state, TimeSpan span)
{
    Lookup *lookup = divider->lookup;
    RowId last = NO_ROW;
    for (int64_t ts = span.start, until; ts < span.end; ts = until) {
        RowId slice = lookup_slice_at(lookup, startup->main_thread, ts, &until);
        until = MIN_OF(until, span.end);
        while (slice != NO_ROW && !reason_of(lookup, slice))
            slice = slice_parent_id(lookup->model, slice);
        if (last == NO_ROW || _startup_reason_slice_id(divider->table, last) != slice) {
            StrId reason = strpool_intern(divider->strings, choose_reason(lookup, state, slice));
            last = _startup_reason_append(divider->table,
                                          &(ReasonRow){ts, 0, startup->id, slice, state, reason});
        }
        _startup_reason_set_dur(divider->table, last,
                                wrapping_sub(until, _startup_reason_ts(divider->table, last)));
    }
}

static void divide_launch(const Divider *divider, const Startup *startup)
{
    const Model *model = divider->lookup->model;
    RowSpan states = lookup_states(divider->lookup, startup->main_thread);
    size_t before = lookup_count_until(thread_state_table(model), states, startup->span.start);
    bool has_begun = false;
    for (size_t i = before - (before > 0); i < states.len; i++) {
        ThreadStateRow state = thread_state_row(model, states.rows[i]);
        if (state.ts >= startup->span.end)
            break;
        TimeSpan span =
            span_overlap(startup->span, lookup_span(divider->lookup, state.ts, state.dur));
        if (state.dur <= 0 || span_length(span) == 0)
            continue;
        int64_t delay = span_length((TimeSpan){startup->span.start, span.start});
        if (!has_begun && delay > 0)
            _startup_reason_append(
                divider->table,
                &(ReasonRow){startup->span.start, delay, startup->id, NO_ROW, NO_ROW,
                             strpool_intern(divider->strings, BYTES("launch_delay"))});
        has_begun = true;
        divide_state(divider, startup, states.rows[i], span);
    }
}

static bool compute(Arena *arena, const Model *model, DerivedResult *result, Error *err)
{
    (void)err;
    Divider divider = {lookup_new(arena_new(arena), model), result->tables[0], strpool_new(arena)};
    result->strings = divider.strings;
    UiFrames frames = ui_frames_find(divider.lookup);
    Startups startups = startups_find(divider.lookup, &frames);
    for (size_t i = 0; i < startups.len; i++)
        divide_launch(&divider, &startups.items[i]);
    arena_free(divider.lookup->arena);
    return true;
}

const DerivedTables startup_reasons_derived = {
    "android.startup.startup_breakdowns", {&_startup_reason_spec}, compute};
