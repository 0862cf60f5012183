/* A page starts with a time and a length. Each entry starts with a word of five bits of type and 27
 * bits of time since the entry before; tracefs describes both in events/header_*. */
#include "record/host/linux/ftrace/page.h"

enum { WORD = 4, TYPE_BITS = 5, DELTA_BITS = 27, STAMP_BITS = 59 };
enum { LENGTH_BITS = 27, LOSS_BIT = 31 };

/* The types between are records of that many words. */
enum { TYPE_LONG_RECORD = 0, TYPE_PADDING = 29, TYPE_TIME_EXTEND = 30, TYPE_TIME_STAMP = 31 };

static uint64_t low_bits(uint64_t value, unsigned count)
{
    return value & ((UINT64_C(1) << count) - 1);
}

Page page_open(Bytes bytes, size_t long_size)
{
    Cursor cursor = cursor_of(bytes);
    Page page = {.timestamp = cursor_u64(&cursor)};
    uint64_t commit = cursor_le(&cursor, long_size);
    page.follows_loss = commit >> LOSS_BIT & 1;
    page.entries = cursor_of(cursor_bytes(&cursor, low_bits(commit, LENGTH_BITS)));
    page.entries.failed = cursor.failed;
    return page;
}

/* The length counts its own word. */
static Bytes read_sized(Cursor *entries)
{
    return cursor_bytes(entries, (uint64_t)cursor_u32(entries) - WORD);
}

bool page_next(Page *page, Bytes *record)
{
    Cursor *entries = &page->entries;
    while (entries->rest.len) {
        uint32_t header = cursor_u32(entries);
        uint64_t type = low_bits(header, TYPE_BITS);
        uint64_t delta = header >> TYPE_BITS;
        if (type == TYPE_PADDING && delta == 0)
            break;
        if (type == TYPE_TIME_EXTEND || type == TYPE_TIME_STAMP)
            delta |= (uint64_t)cursor_u32(entries) << DELTA_BITS;
        if (type == TYPE_TIME_STAMP)
            page->timestamp -= low_bits(page->timestamp, STAMP_BITS);
        page->timestamp += delta;
        if (type == TYPE_PADDING) {
            read_sized(entries);
        } else if (type < TYPE_PADDING) {
            *record =
                type == TYPE_LONG_RECORD ? read_sized(entries) : cursor_bytes(entries, type * WORD);
            return !entries->failed;
        }
    }
    return false;
}
