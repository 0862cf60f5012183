/* Gives each moment of a launch's main thread one reason, for android.startup.startup_breakdowns.
 */
#include "analysis/android/startups.h"
#include "analysis/derived.h"
#include "analysis/trace/moments.h"
#include "codec/wildcard.h"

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

static const char *reason_of(Lookup *lookup, RowId slice)
{
    return slice_dur(lookup->model, slice) > 0 ? lookup_meaning(lookup, slice)->reason : NULL;
}

static Bytes choose_reason(Lookup *lookup, RowId state, RowId slice)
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

static RowId add_stretch(const Divider *divider, const Startup *startup, ThreadMoment moment,
                         Bytes reason)
{
    return _startup_reason_append(divider->table,
                                  &(ReasonRow){moment.span.start, span_length(moment.span),
                                               startup->id, moment.slice, moment.state,
                                               strpool_intern(divider->strings, reason)});
}

static void divide_launch(const Divider *divider, const Startup *startup)
{
    Lookup *lookup = divider->lookup;
    Table *table = divider->table;
    Moments moments = moments_of(lookup, startup->main_thread, startup->span);
    RowId last = NO_ROW;
    for (ThreadMoment moment; moments_next(&moments, &moment);) {
        ThreadMoment delay = {{startup->span.start, moment.span.start}, NO_ROW, NO_ROW};
        if (last == NO_ROW && span_length(delay.span) > 0)
            add_stretch(divider, startup, delay, BYTES("launch_delay"));
        while (moment.slice != NO_ROW && !reason_of(lookup, moment.slice))
            moment.slice = slice_parent_id(lookup->model, moment.slice);
        if (last != NO_ROW && _startup_reason_thread_state_id(table, last) == moment.state &&
            _startup_reason_slice_id(table, last) == moment.slice)
            _startup_reason_set_dur(table, last,
                                    wrapping_sub(moment.span.end, _startup_reason_ts(table, last)));
        else
            last = add_stretch(divider, startup, moment,
                               choose_reason(lookup, moment.state, moment.slice));
    }
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    Divider divider = {lookup_new(build->scratch, build->model), build->result.tables[0],
                       strpool_new(build->arena)};
    build->result.strings = divider.strings;
    Startups startups = *startups_of(build->model);
    for (size_t i = 0; i < startups.len; i++)
        divide_launch(&divider, &startups.items[i]);
    return true;
}

const Derivation startup_reasons_derived = {.build = derive,
                                            .needs = {&launches_derived},
                                            .specs = {&_startup_reason_spec},
                                            .module = "android.startup.startup_breakdowns"};
