/* The waits for Java monitors that `sonde explain` counts, as a table for
 * android.monitor_contention. */
#include "analysis/android/contention.h"
#include "analysis/android/slice_order.h"
#include "analysis/derived.h"
#include "model/schema_core.h"

// clang-format off
#define WAIT_COLUMNS(X, T) \
    X(T, slice_id,         Ref,  COL_SORTED,   "The wait") \
    X(T, utid,             Ref,  COL_PLAIN,    "Thread that waited") \
    X(T, owner_utid,       Ref,  COL_NULLABLE, "Thread that held the monitor") \
    X(T, owner_tid,        Int,  COL_PLAIN,    "Its tid, as ART gave it") \
    X(T, owner_name,       Text, COL_NULLABLE, "Its name, as ART gave it") \
    X(T, owner_signature,  Text, COL_NULLABLE, "Method that it took the monitor in") \
    X(T, owner_method,     Text, COL_NULLABLE, "The same without types") \
    X(T, owner_source,     Text, COL_NULLABLE, "File and line there") \
    X(T, waiter_signature, Text, COL_NULLABLE, "Method that waited") \
    X(T, waiter_method,    Text, COL_NULLABLE, "The same without types") \
    X(T, waiter_source,    Text, COL_NULLABLE, "File and line there") \
    X(T, waiters,          Int,  COL_PLAIN,    "Threads that were waiting already") \
    X(T, reply_id,         Ref,  COL_NULLABLE, "The binder reply around it") \
    X(T, lock_name,        Text, COL_NULLABLE, "The monitor's name")
// clang-format on

TABLE_DECLARE(_monitor_wait, WaitRow, WAIT_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_monitor_wait, WAIT_COLUMNS, "Each wait for a monitor")

#define ACQUIRING "_lock_acquire"
#define HOLDING "_lock_held"

static StrId text_id(StrPool *strings, Bytes text)
{
    return text.len ? strpool_intern(strings, text) : NO_STR;
}

static RowId enclosing_reply(const Lookup *lookup, RowId slice)
{
    while (slice != NO_ROW && !bytes_is(lookup_slice_name(lookup, slice), "binder reply"))
        slice = slice_parent_id(lookup->model, slice);
    return slice;
}

/* system_server marks its chief locks: NAME_lock_acquire before the wait, NAME_lock_held after. */
static Bytes name_of_lock(Lookup *lookup, RowId wait)
{
    bool has_child = slice_order_first_child(lookup, wait) != NO_ROW;
    RowId previous = slice_order_neighbour(lookup, wait, -1);
    RowId next = slice_order_neighbour(lookup, wait, has_child ? 2 : 1);
    if (previous == NO_ROW || next == NO_ROW)
        return (Bytes){0};
    Bytes before = lookup_slice_name(lookup, previous), after = lookup_slice_name(lookup, next);
    if (!bytes_ends_with(before, ACQUIRING) || !bytes_ends_with(after, HOLDING))
        return (Bytes){0};
    Bytes name = bytes_take(before, before.len - strlen(ACQUIRING));
    return bytes_equal(name, bytes_take(after, after.len - strlen(HOLDING))) ? name : (Bytes){0};
}

static WaitRow describe(Lookup *lookup, StrPool *strings, RowId wait)
{
    const Model *model = lookup->model;
    Contention contention;
    contention_parse(lookup_slice_name(lookup, wait), &contention);
    Utid utid = lookup_slice_thread(lookup, wait);
    Utid owner = lookup_find_thread(lookup, contention.owner_tid, slice_ts(model, wait));
    bool is_sibling = owner != NO_ROW && thread_upid(model, owner) == thread_upid(model, utid);
    return (WaitRow){
        .slice_id = wait,
        .utid = utid,
        .owner_utid = is_sibling ? owner : NO_ROW,
        .owner_tid = contention.owner_tid,
        .owner_name = text_id(strings, contention.owner_name),
        .owner_signature = text_id(strings, contention.owner_method.signature),
        .owner_method = text_id(strings, contention.owner_method.name),
        .owner_source = text_id(strings, contention.owner_method.source),
        .waiter_signature = text_id(strings, contention.blocked_method.signature),
        .waiter_method = text_id(strings, contention.blocked_method.name),
        .waiter_source = text_id(strings, contention.blocked_method.source),
        .waiters = contention.waiters,
        .reply_id = enclosing_reply(lookup, wait),
        .lock_name = text_id(strings, name_of_lock(lookup, wait)),
    };
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    StrPool *strings = strpool_new(build->arena);
    build->result.strings = strings;
    Lookup *lookup = lookup_new(build->scratch, build->model);
    RowList waits = contention_find_monitor_waits(lookup);
    for (size_t i = 0; i < waits.len; i++) {
        WaitRow row = describe(lookup, strings, waits.items[i]);
        _monitor_wait_append(build->result.tables[0], &row);
    }
    return true;
}

const Derivation contention_derived = {.build = derive,
                                       .needs = {&slice_meanings_derivation},
                                       .specs = {&_monitor_wait_spec},
                                       .module = "android.monitor_contention"};
