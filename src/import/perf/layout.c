#include "import/perf/layout.h"

#include "base/cursor.h"

enum {
    MAGIC_SIZE = 8,
    PIPE_HEADER_SIZE = 16,
    ATTR_MIN_SIZE = 64,
    ATTR_MAX_SIZE = 4096,
};

static Bytes section_at(Bytes file, const uint8_t *section)
{
    return bytes_slice(file, load_le64(section), load_le64(section + 8));
}

bool layout_has_magic(Bytes head)
{
    return bytes_starts_with(head, "PERFILE2") || bytes_starts_with(head, "2ELIFREP") ||
           bytes_starts_with(head, "PERFFILE");
}

/* The size of the entry at `at` if it is an attribute whose ids start at `ids_at`, else 0. */
static size_t attr_entry_size(Bytes file, size_t at, uint64_t ids_at)
{
    Cursor cursor = cursor_of(bytes_skip(file, at + sizeof(uint32_t)));
    size_t size = cursor_u32(&cursor);
    if (size < ATTR_MIN_SIZE || size > ATTR_MAX_SIZE || size % 8 != 0)
        return 0;
    cursor = cursor_of(bytes_skip(file, at + size));
    uint64_t offset = cursor_u64(&cursor);
    uint64_t length = cursor_u64(&cursor);
    bool fits = !cursor.failed && offset == ids_at && ids_at <= at && length <= at - ids_at;
    return fits ? size + LAYOUT_SECTION_SIZE : 0;
}

/* After the blank header come the ids, then attributes that point back at them in order. */
static bool find_attrs(Bytes file, PerfLayout *layout)
{
    static const uint8_t blank[LAYOUT_HEADER_SIZE];
    if (!bytes_equal(bytes_take(file, sizeof blank), (Bytes){blank, sizeof blank}))
        return false;
    size_t first = LAYOUT_HEADER_SIZE;
    while (first < file.len && !(layout->attr_size = attr_entry_size(file, first, sizeof blank)))
        first += sizeof(uint64_t);
    if (first >= file.len)
        return false;

    size_t end = first;
    for (uint64_t ids_at = sizeof blank; attr_entry_size(file, end, ids_at) == layout->attr_size;) {
        end += layout->attr_size;
        ids_at += load_le64(file.ptr + end - sizeof(uint64_t));
    }
    layout->attrs = bytes_slice(file, first, end - first);
    layout->data = bytes_skip(file, end);
    layout->state = LAYOUT_UNFINISHED;
    return true;
}

bool layout_is_headerless(Bytes head)
{
    PerfLayout layout;
    return find_attrs(head, &layout);
}

/* One section for each bit of `present` follows the data. A section that is cut short is kept,
 * since its first entries are good. */
static void find_features(PerfLayout *layout, Bytes present, Bytes index)
{
    Cursor cursor = cursor_of(index);
    uint64_t end = 0;
    for (size_t feature = 0; feature < present.len * 8; feature++) {
        if (!(present.ptr[feature / 8] >> (feature % 8) & 1))
            continue;
        Bytes section = cursor_bytes(&cursor, LAYOUT_SECTION_SIZE);
        if (section.len)
            layout->features[feature] = section_at(layout->file, section.ptr);
        if (!section.len || layout->features[feature].len != load_le64(section.ptr + 8))
            layout->state = LAYOUT_TRUNCATED;
        else
            end = MAX_OF(end, load_le64(section.ptr) + layout->features[feature].len);
    }
    Bytes rest = bytes_skip(cursor.rest, end - MIN_OF(end, layout->file.len - cursor.rest.len));
    while (rest.len && rest.ptr[0] == 0) /* Padding. */
        rest = bytes_skip(rest, 1);
    layout->unread = layout->state == LAYOUT_WHOLE ? rest.len : 0;
}

static bool read_file_header(PerfLayout *layout, Bytes header, Error *err)
{
    Cursor cursor = cursor_of(bytes_skip(header, PIPE_HEADER_SIZE));
    layout->attr_size = cursor_u64(&cursor);
    Bytes attrs = cursor_bytes(&cursor, LAYOUT_SECTION_SIZE);
    uint64_t data_at = cursor_u64(&cursor);
    uint64_t data_size = cursor_u64(&cursor);
    cursor_bytes(&cursor, LAYOUT_SECTION_SIZE); /* Event types, long unused. */
    if (cursor.failed)
        return error_set(err, ERROR_CORRUPT, "the file ends inside its header\nCopy it again.");

    layout->attrs = section_at(layout->file, attrs.ptr);
    if (layout->attr_size < ATTR_MIN_SIZE + LAYOUT_SECTION_SIZE ||
        layout->attr_size > layout->attrs.len)
        return error_set(err, ERROR_CORRUPT,
                         "the list of recorded events is missing or damaged\n"
                         "Copy the file again, or record again.");
    if (data_size == 0 && !bytes_skip(layout->file, data_at).len)
        return true;
    /* Only features may follow the records. Without any, what follows is more records, written
     * after the header was last brought up to date. */
    static const uint8_t none[FEATURE_LIMIT / 8];
    Bytes rest = bytes_skip(layout->file, data_at);
    bool is_stale = rest.len > data_size &&
                    bytes_equal(bytes_take(cursor.rest, sizeof none), (Bytes){none, sizeof none});
    layout->data = data_size == 0 || is_stale ? rest : bytes_take(rest, data_size);
    if (data_size == 0 || is_stale) {
        layout->state = LAYOUT_UNFINISHED;
    } else if (layout->data.len < data_size) {
        layout->state = LAYOUT_TRUNCATED;
        layout->missing_data = data_size - layout->data.len;
    } else {
        find_features(layout, bytes_take(cursor.rest, FEATURE_LIMIT / 8),
                      bytes_skip(layout->file, data_at + data_size));
    }
    return true;
}

bool layout_read(Bytes file, PerfLayout *layout, Error *err)
{
    *layout = (PerfLayout){.file = file};
    if (find_attrs(file, layout))
        return true;
    if (!bytes_starts_with(file, "PERFILE2"))
        return error_set(err, ERROR_UNSUPPORTED,
                         "this perf.data is from a big-endian machine or from before Linux 3.3\n"
                         "Convert it there with `perf script > perf.txt`, and open that.");
    layout->has_header = true;
    Cursor cursor = cursor_of(bytes_skip(file, MAGIC_SIZE));
    uint64_t header_size = cursor_u64(&cursor);
    if (header_size != PIPE_HEADER_SIZE)
        return read_file_header(layout, bytes_take(file, header_size), err);
    layout->state = LAYOUT_PIPE;
    layout->data = cursor.rest;
    return true;
}

bool layout_attr(const PerfLayout *layout, size_t index, Bytes *attr, Bytes *ids)
{
    if (layout->attr_size == 0 || index >= layout->attrs.len / layout->attr_size)
        return false;
    *attr = bytes_slice(layout->attrs, index * layout->attr_size,
                        layout->attr_size - LAYOUT_SECTION_SIZE);
    *ids = section_at(layout->file, attr->ptr + attr->len);
    return true;
}
