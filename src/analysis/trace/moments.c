#include "analysis/trace/moments.h"

Moments moments_of(Lookup *lookup, Utid utid, TimeSpan span)
{
    RowSpan states = lookup_recorded_states(lookup, utid);
    size_t begun = lookup_count_until(thread_state_table(lookup->model), states, span.start);
    return (Moments){lookup, utid, span, states, begun - (begun > 0)};
}

bool moments_next(Moments *moments, ThreadMoment *moment)
{
    Lookup *lookup = moments->lookup;
    for (; moments->next < moments->states.len; moments->next++) {
        RowId state = moments->states.rows[moments->next];
        int64_t ts = thread_state_ts(lookup->model, state);
        int64_t dur = thread_state_dur(lookup->model, state);
        if (ts >= moments->rest.end)
            break;
        TimeSpan span = span_overlap(moments->rest, lookup_span(lookup, ts, dur));
        if (dur <= 0 || span_length(span) == 0)
            continue;
        int64_t until;
        RowId slice = lookup_slice_at(lookup, moments->utid, span.start, &until);
        moments->rest.start = span.end = MIN_OF(span.end, until);
        *moment = (ThreadMoment){span, state, slice};
        return true;
    }
    return false;
}
