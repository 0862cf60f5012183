#include "analysis/android/contention.h"

#include "analysis/android/slice_order.h"

#define ART_LOCK "Lock contention on "

/* Returns what precedes `mark` and leaves what follows it. Without one, takes everything. */
static Bytes cut_at(Bytes *rest, const char *mark)
{
    Bytes head = bytes_take(*rest, bytes_find(*rest, bytes_of(mark)));
    *rest = bytes_skip(*rest, head.len + strlen(mark));
    return head;
}

static JavaMethod parse_method(Bytes text)
{
    Bytes rest = text;
    Bytes head = cut_at(&rest, ")(");
    JavaMethod method = {.signature = bytes_take(text, head.len + 1),
                         .source = bytes_cut(&rest, ')')};
    method.name = bytes_cut(&head, '(');
    size_t space = bytes_find_byte(method.name, ' ');
    if (space != BYTES_NOT_FOUND)
        method.name = bytes_skip(method.name, space + 1);
    return method;
}

static void parse_monitor(Bytes rest, Contention *contention)
{
    cut_at(&rest, "with owner ");
    Bytes owner = cut_at(&rest, " waiters=");
    Bytes thread = cut_at(&owner, ") at ");
    size_t open = bytes_find_last_byte(thread, '(');
    if (open != BYTES_NOT_FOUND) {
        Bytes tid = bytes_skip(thread, open + 1);
        bytes_to_int(bytes_cut(&tid, ')'), &contention->owner_tid);
    }
    contention->owner_name = bytes_trim(bytes_take(thread, open));
    contention->owner_method = parse_method(owner);
    bytes_to_int(bytes_cut_word(&rest), &contention->waiters);
    cut_at(&rest, "blocking from ");
    contention->blocked_method = parse_method(rest);
}

bool contention_parse(Bytes name, Contention *contention)
{
    *contention = (Contention){.is_monitor = bytes_starts_with(name, "monitor contention")};
    if (contention->is_monitor) {
        parse_monitor(name, contention);
        return true;
    }
    if (!bytes_eat(&name, ART_LOCK))
        return false;
    contention->lock = cut_at(&name, " (owner tid: ");
    bytes_to_int(bytes_cut(&name, ')'), &contention->owner_tid);
    return true;
}

/* A thread that waits does nothing, but ART marks the wait once more for its own lock. Anything
 * else inside means that the wait's end was lost. */
static bool is_whole(Lookup *lookup, RowId wait)
{
    if (slice_dur(lookup->model, wait) < 0 || lookup_slice_thread(lookup, wait) == NO_ROW)
        return false;
    RowId child = slice_order_first_child(lookup, wait);
    return child == NO_ROW || (bytes_starts_with(lookup_slice_name(lookup, child), ART_LOCK) &&
                               slice_order_first_child(lookup, child) == NO_ROW);
}

static bool is_whole_and_nameless(Lookup *lookup, RowId wait)
{
    RowId parent = slice_parent_id(lookup->model, wait);
    return bytes_starts_with(lookup_slice_name(lookup, wait), ART_LOCK "a monitor lock") &&
           (parent == NO_ROW || lookup_meaning(lookup, parent)->role != ROLE_MONITOR) &&
           is_whole(lookup, wait);
}

static RowList keep_only(Lookup *lookup, RowList waits, bool (*counts)(Lookup *, RowId))
{
    size_t kept = 0;
    for (size_t i = 0; i < waits.len; i++)
        if (counts(lookup, waits.items[i]))
            waits.items[kept++] = waits.items[i];
    waits.len = kept;
    return waits;
}

RowList contention_find_monitor_waits(Lookup *lookup)
{
    return keep_only(lookup, lookup_search(lookup, ROLE_BIT(ROLE_MONITOR)), is_whole);
}

RowList contention_find_nameless_waits(Lookup *lookup)
{
    return keep_only(lookup, lookup_search(lookup, ROLE_BIT(ROLE_RUNTIME_LOCK)),
                     is_whole_and_nameless);
}
