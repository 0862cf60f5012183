/* Gives each moment of a binder call's two threads one reason, for android.binder_breakdown. */
#include "analysis/android/binder_calls.h"
#include "analysis/derived.h"
#include "analysis/trace/moments.h"

// clang-format off
#define REASON_COLUMNS(X, T) \
    X(T, client_id, Ref,  COL_SORTED, "The client's slice") \
    X(T, server_id, Ref,  COL_PLAIN,  "The server's slice") \
    X(T, is_server, Int,  COL_PLAIN,  "1 for the server's time, 0 for the client's") \
    X(T, ts,        Int,  COL_PLAIN,  "Start") \
    X(T, dur,       Int,  COL_PLAIN,  "Length") \
    X(T, reason,    Text, COL_PLAIN,  "What the time went on")
// clang-format on

TABLE_DECLARE(_binder_reason, ReasonRow, REASON_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_binder_reason, REASON_COLUMNS, "Stretches of each call that waited for a reply")

static Bytes choose_reason(Lookup *lookup, ThreadMoment moment, RowId side)
{
    const Model *model = lookup->model;
    bool is_nested = moment.slice != side && moment.slice != NO_ROW;
    const char *word = is_nested ? lookup_meaning(lookup, moment.slice)->reason : NULL;
    Bytes reason = bytes_of(word ? word : "");
    Bytes state = model_text(model, thread_state_state(model, moment.state));
    if (bytes_ends_with(reason, "_reclaim"))
        return reason;
    if (!bytes_is(state, "S"))
        return thread_state_io_wait(model, moment.state) == 1 ? BYTES("io") : state;
    return bytes_ends_with(reason, "_contention") || bytes_is(reason, "binder") ? reason : state;
}

static void divide_side(Lookup *lookup, Table *table, StrPool *strings, const BinderCall *call,
                        RowId side)
{
    Moments moments =
        moments_of(lookup, lookup_slice_thread(lookup, side), lookup_slice_span(lookup, side));
    ThreadMoment last = {.state = NO_ROW};
    for (ThreadMoment moment; moments_next(&moments, &moment); last = moment) {
        /* Only an instant came between them. */
        if (moment.state == last.state && moment.slice == last.slice) {
            RowId row = table->row_count - 1;
            _binder_reason_set_dur(table, row,
                                   wrapping_sub(moment.span.end, _binder_reason_ts(table, row)));
            continue;
        }
        _binder_reason_append(
            table, &(ReasonRow){call->client, call->server, side == call->server, moment.span.start,
                                span_length(moment.span),
                                strpool_intern(strings, choose_reason(lookup, moment, side))});
    }
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    StrPool *strings = strpool_new(build->arena);
    build->result.strings = strings;
    Lookup *lookup = lookup_new(build->scratch, build->model);
    BinderCalls calls = binder_calls_find_whole(lookup);
    for (size_t i = 0; i < calls.len; i++) {
        const BinderCall *call = &calls.items[i];
        if (!call->is_sync)
            continue;
        divide_side(lookup, build->result.tables[0], strings, call, call->client);
        divide_side(lookup, build->result.tables[0], strings, call, call->server);
    }
    return true;
}

const Derivation binder_reasons_derived = {.build = derive,
                                           .needs = {&slice_meanings_derivation},
                                           .specs = {&_binder_reason_spec},
                                           .module = "android.binder_breakdown"};
