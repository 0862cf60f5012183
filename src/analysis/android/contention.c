#include "analysis/android/contention.h"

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

bool contention_is_monitor(Bytes name)
{
    return bytes_starts_with(name, "monitor contention");
}

bool contention_parse(Bytes name, Contention *contention)
{
    *contention = (Contention){.is_monitor = contention_is_monitor(name)};
    if (contention->is_monitor) {
        parse_monitor(name, contention);
        return true;
    }
    if (!bytes_eat(&name, "Lock contention on "))
        return false;
    contention->lock = cut_at(&name, " (owner tid: ");
    bytes_to_int(bytes_cut(&name, ')'), &contention->owner_tid);
    return true;
}
