/* What the Linux recorders read: tracefs's formats and pages, /proc, the names of events, and the
 * heap sampler's messages and unwind tables. */
#include "base/cursor.h"
#include "fuzz.h"
#include "preload/frame_rule.h"
#include "preload/maps_line.h"
#include "record/host/linux/ftrace/bundler.h"
#include "record/host/linux/heap/ledger.h"
#include "record/host/linux/heap/receiver.h"
#include "record/host/linux/perf/event_names.h"

enum { SAMPLING_INTERVAL = 4096, WORD = sizeof(uint32_t) };

/* printk_formats, then events' names and formats, each ended by a \1; an empty one; a page. */
static bool ftrace_page(Arena *arena, Bytes data, Error *err)
{
    (void)err;
    size_t long_size = data.len % 4 ? 8 : 4;
    IntMap strings = format_parse_strings(arena, fuzz_cut(arena, &data, '\1'));
    Bundler *bundler = bundler_new(arena, trace_file_new(arena), strings);
    for (Bytes event; (event = fuzz_cut(arena, &data, '\1')).len;) {
        const char *name = arena_cstring(arena, bytes_cut(&event, '\n'));
        bundler_add_event(bundler, name, format_parse(arena, event));
    }
    CpuStream stream = {0};
    bundler_add_page(bundler, &stream, page_open(data, long_size));
    bundler_flush(bundler, &stream);
    return bundler_news(bundler)->events > 0;
}

/* Such an event would be looked up in this machine's sysfs or tracefs. */
static bool may_name_a_file(const char *event)
{
    const char *colon = strchr(event, ':');
    return strchr(event, '/') || (colon && strcmp(colon, ":u") != 0 && strcmp(colon, ":k") != 0);
}

static bool kernel_text(Arena *arena, Bytes data, Error *err)
{
    const char *text = arena_cstring(arena, data);
    return proc_number(proc_field(data, "VmRSS"), 0) || maps_line_parse(text, &(MapsLine){0}) ||
           (!may_name_a_file(text) && event_names_parse(arena, text, &(EventSpec){0}, err));
}

static bool heap_messages(Arena *arena, Bytes data, Error *err)
{
    (void)err;
    static Channel channel;
    /* Half of them lie before the ring's end. */
    data = bytes_take(data, CHANNEL_RING_BYTES);
    Receiver receiver = {&channel, .position = CHANNEL_RING_BYTES - data.len / 2};
    memcpy(channel.ring + receiver.position, data.ptr, data.len / 2);
    memcpy(channel.ring, data.ptr + data.len / 2, data.len - data.len / 2);
    channel.head = receiver.position + data.len;

    Ledger *ledger = ledger_new(arena, trace_file_new(arena), SAMPLING_INTERVAL);
    Message message;
    receiver_collect(&receiver);
    for (Bytes payload; receiver_next(&receiver, &message, &payload);)
        ledger_apply(ledger, &message, payload);
    ledger_dump(ledger, receiver.corrupted);
    return ledger_totals(ledger).samples > 0;
}

/* The linker puts this in place of libgcc's search. `address` is the entry itself. */
const uint8_t *find_entry(void *address, void **bases) __asm__("__wrap__Unwind_Find_FDE");

const uint8_t *find_entry(void *address, void **bases)
{
    enum { FUNCTION_BASE = 2, BYTES_INTO_FUNCTION = 100 };
    bases[FUNCTION_BASE] = (void *)((uintptr_t)address - BYTES_INTO_FUNCTION);
    return address;
}

static void write_entry(Out *out, uint32_t id, Bytes contents)
{
    uint32_t header[] = {(uint32_t)contents.len + WORD, id};
    out_write(out, header, sizeof header);
    out_bytes(out, contents);
}

/* The size of a common entry, that, and a function's entry. libgcc has checked their framing. */
static bool frame_rule(Arena *arena, Bytes data, Error *err)
{
    (void)err;
    Cursor cursor = cursor_of(data);
    Out *table = out_to_memory(arena);
    write_entry(table, 0, cursor_bytes(&cursor, cursor_u8(&cursor)));
    size_t function = table->len;
    write_entry(table, (uint32_t)function + WORD, cursor.rest);
    Bytes entries = arena_copy(arena, out_contents(table));
    return frame_rule_find((uintptr_t)entries.ptr + function + 1).kind != RULE_UNUSUAL;
}

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    static const FuzzPart PARTS[] = {ftrace_page, kernel_text, heap_messages, frame_rule};
    return fuzz_choose(PARTS, COUNT_OF(PARTS), arena, data, err);
}
