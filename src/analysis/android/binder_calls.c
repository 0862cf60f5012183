#include "analysis/android/binder_calls.h"

#define SYNC_CALL "binder transaction"
#define SYNC_SERVICE "binder reply"
#define ASYNC_SERVICE "binder async rcv"

/* The server's method starts at once, after at most a few slices of locking or class loading. */
enum { MOST_SLICES_SEARCHED = 256 };

static bool is_server_method(Bytes name)
{
    return (bytes_starts_with(name, "AIDL::") || bytes_starts_with(name, "HIDL::")) &&
           (bytes_ends_with(name, "server") || bytes_ends_with(name, "Server"));
}

/* A reply encloses its method. A one-way call arrives as an instant, which its method follows. */
static RowId find_method(Lookup *lookup, const BinderCall *call)
{
    const Model *model = lookup->model;
    TimeSpan service = lookup_slice_span(lookup, call->server);
    RowSpan slices = lookup_slices(lookup, slice_track_id(model, call->server));
    size_t first = lookup_count_until(slice_table(model), slices, wrapping_sub(service.start, 1));
    for (size_t i = first; i < MIN_OF(slices.len, first + MOST_SLICES_SEARCHED); i++) {
        RowId slice = slices.rows[i];
        Bytes name = lookup_slice_name(lookup, slice);
        if (slice <= call->server)
            continue;
        if (call->is_sync ? slice_ts(model, slice) >= service.end
                          : bytes_is(name, ASYNC_SERVICE) || bytes_is(name, SYNC_SERVICE))
            break;
        if (is_server_method(name) &&
            (!call->is_sync || slice_parent_id(model, slice) == call->server))
            return slice;
    }
    return NO_ROW;
}

bool binder_calls_follow(Lookup *lookup, RowId client, BinderCall *call)
{
    bool is_sync = bytes_is(lookup_slice_name(lookup, client), SYNC_CALL);
    RowSpan flows = lookup_flows_from(lookup, client);
    for (size_t i = 0; i < flows.len; i++) {
        RowId server = flow_slice_in(lookup->model, flows.rows[i]);
        if (bytes_is(lookup_slice_name(lookup, server), is_sync ? SYNC_SERVICE : ASYNC_SERVICE)) {
            *call = (BinderCall){client, server, NO_ROW, is_sync};
            call->method = find_method(lookup, call);
            return true;
        }
    }
    return false;
}

static bool is_whole(const Lookup *lookup, const BinderCall *call)
{
    int64_t served = slice_dur(lookup->model, call->server);
    return !call->is_sync || (served >= 0 && slice_dur(lookup->model, call->client) >= served);
}

BinderCalls binder_calls_find_whole(Lookup *lookup)
{
    BinderCalls calls = {0};
    RowList clients = lookup_search(lookup, ROLE_BIT(ROLE_BINDER));
    for (size_t i = 0; i < clients.len; i++) {
        BinderCall call;
        if (binder_calls_follow(lookup, clients.items[i], &call) && is_whole(lookup, &call))
            VEC_PUSH(lookup->arena, &calls, call);
    }
    return calls;
}
