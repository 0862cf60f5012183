/* The binder calls that `sonde explain` follows, as a table for android.binder. */
#include "analysis/android/binder_calls.h"
#include "analysis/derived.h"

// clang-format off
#define CALL_COLUMNS(X, T) \
    X(T, client_id,   Ref, COL_SORTED,   "The client's slice") \
    X(T, server_id,   Ref, COL_PLAIN,    "The server's slice") \
    X(T, method_id,   Ref, COL_NULLABLE, "The server's AIDL or HIDL slice") \
    X(T, client_utid, Ref, COL_PLAIN,    "Thread that called") \
    X(T, server_utid, Ref, COL_PLAIN,    "Thread that served") \
    X(T, is_sync,     Int, COL_PLAIN,    "1 if the client waited")
// clang-format on

TABLE_DECLARE(_binder_call, CallRow, CALL_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_binder_call, CALL_COLUMNS, "Each call that was recorded whole")

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    Lookup *lookup = lookup_new(build->scratch, build->model);
    BinderCalls calls = binder_calls_find_whole(lookup);
    for (size_t i = 0; i < calls.len; i++) {
        BinderCall call = calls.items[i];
        _binder_call_append(build->result.tables[0],
                            &(CallRow){call.client, call.server, call.method,
                                       lookup_slice_thread(lookup, call.client),
                                       lookup_slice_thread(lookup, call.server), call.is_sync});
    }
    return true;
}

const Derivation binder_derived = {.build = derive,
                                   .needs = {&slice_meanings_derivation},
                                   .specs = {&_binder_call_spec},
                                   .module = "android.binder"};
