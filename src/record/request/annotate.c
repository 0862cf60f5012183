#include "record/request/annotate.h"

#include "base/file.h"
#include "base/os/file.h"
#include "base/path.h"
#include "codec/perfetto/packet_fields.h"
#include "codec/proto_writer.h"
#include "import/perf/layout.h"
#include "model/attributes.h"

typedef struct {
    uint64_t offset, size;
} Section;

typedef struct {
    Arena *arena;
    const char *path;
    int fd;
    Bytes contents; /* As it was. */
} Recording;

static bool write_at(const Recording *file, uint64_t offset, Bytes bytes, Error *err)
{
    return (os_seek(file->fd, offset) && file_write_all(file->fd, bytes)) ||
           error_errno(err, "cannot write %s", file->path);
}

static bool append(const Recording *file, Bytes bytes, Error *err)
{
    if (write_at(file, file->contents.len, bytes, err))
        return true;
    if (!os_resize(file->fd, file->contents.len))
        return error_hint(err, "Its last few bytes are damaged.");
    return false;
}

static bool fail_cut_short(const Recording *file, Error *err)
{
    return error_set(err, ERROR_CORRUPT, "%s is cut short", file->path);
}

static bool annotate_trace(const Recording *file, Bytes attributes, Error *err)
{
    ProtoReader reader = proto_reader(file->contents);
    for (ProtoField packet; proto_next(&reader, &packet);) {
    }
    if (reader.failed)
        return fail_cut_short(file, err);
    Out *out = out_to_memory(file->arena);
    size_t packet = proto_begin(out, TRACE_PACKET);
    proto_put_bytes(out, PACKET_ATTRIBUTES, attributes);
    proto_end(out, packet);
    return append(file, out_contents(out), err);
}

static bool annotate_xml(const Recording *file, Bytes attributes, Error *err)
{
    Out *out = out_to_memory(file->arena);
    out_text(out, "<!--");
    out_bytes(out, attributes_comment(file->arena, attributes));
    out_text(out, "-->\n");
    return append(file, out_contents(out), err);
}

/* After the records comes a table of the features' sections, and then those. The table gains an
 * entry, so the sections that lie in its way move to the end. */
static bool annotate_perf_data(const Recording *file, Bytes attributes, Error *err)
{
    Bytes header = bytes_take(file->contents, LAYOUT_HEADER_SIZE);
    if (header.len < LAYOUT_HEADER_SIZE)
        return fail_cut_short(file, err);
    size_t count = 0;
    for (size_t i = LAYOUT_FEATURE_BITS_AT; i < LAYOUT_HEADER_SIZE; i++)
        count += (size_t)__builtin_popcount(header.ptr[i]);
    uint64_t table_at =
        load_le64(header.ptr + LAYOUT_DATA_AT) + load_le64(header.ptr + LAYOUT_DATA_SIZE_AT);
    Bytes old_table = bytes_slice(file->contents, table_at, count * sizeof(Section));
    if (count == 0 || old_table.len < count * sizeof(Section))
        return fail_cut_short(file, err);

    Section *table = ARENA_ARRAY(file->arena, Section, count + 1);
    memcpy(table, old_table.ptr, old_table.len);
    Bytes new_table = {(const uint8_t *)table, (count + 1) * sizeof(Section)};
    uint64_t table_end = table_at + new_table.len;
    Out *tail = out_to_memory(file->arena);
    out_repeat(tail, 0, table_end - MIN_OF(table_end, file->contents.len));
    for (size_t i = 0; i < count; i++) {
        Bytes section = bytes_slice(file->contents, table[i].offset, table[i].size);
        if (section.len < table[i].size)
            return fail_cut_short(file, err);
        if (table[i].offset < table_end) {
            table[i].offset = file->contents.len + tail->len;
            out_bytes(tail, section);
        }
    }
    /* No recorder has a feature with a higher number, so this one comes last. */
    table[count] = (Section){.offset = file->contents.len + tail->len, .size = attributes.len};
    out_bytes(tail, attributes);

    size_t bits_at = LAYOUT_FEATURE_BITS_AT + ATTRIBUTES_PERF_FEATURE / 8;
    uint8_t bits = header.ptr[bits_at] | 1 << ATTRIBUTES_PERF_FEATURE % 8;
    return append(file, out_contents(tail), err) && write_at(file, table_at, new_table, err) &&
           write_at(file, bits_at, (Bytes){&bits, 1}, err);
}

static bool annotate(Recording *file, Bytes attributes, Error *err)
{
    file->fd = os_open(file->path, OS_UPDATE);
    if (file->fd < 0)
        return error_errno(err, "cannot write %s", file->path);
    file_close_with(file->arena, file->fd);
    if (!file_map(file->arena, file->path, &file->contents, err))
        return false;
    if (bytes_starts_with(file->contents, "<"))
        return annotate_xml(file, attributes, err);
    return bytes_starts_with(file->contents, "PERFILE2") ? annotate_perf_data(file, attributes, err)
                                                         : annotate_trace(file, attributes, err);
}

bool annotate_recording(Arena *arena, const char *path, Bytes attributes, Error *err)
{
    if (file_is_special(path))
        return true;
    Recording file = {.arena = arena_new(arena), .path = path};
    bool ok = annotate(&file, attributes, err);
    arena_free(file.arena);
    return ok;
}
