#include "import/perf/plain_copy.h"

#include "import/perf/layout.h"
#include "import/perf/stream.h"

static void put_u64(Out *out, uint64_t value)
{
    out_write(out, &value, sizeof value);
}

static bool is_kept(const PerfLayout *layout, size_t feature)
{
    return layout->features[feature].len && feature != FEATURE_COMPRESSED;
}

/* Everything before the records stays in its place. */
static void write_header(const PerfLayout *layout, uint64_t data_size, Out *out)
{
    Bytes head = bytes_take(layout->file, (size_t)(layout->data.ptr - layout->file.ptr));
    if (layout->state == LAYOUT_PIPE) {
        out_bytes(out, head);
        return;
    }
    out_bytes(out, bytes_take(head, LAYOUT_DATA_SIZE_AT));
    put_u64(out, data_size);
    out_repeat(out, 0, LAYOUT_FEATURE_BITS_AT - LAYOUT_DATA_SIZE_AT - sizeof data_size);
    uint8_t present[FEATURE_LIMIT / 8] = {0};
    for (size_t feature = 0; feature < FEATURE_LIMIT; feature++)
        present[feature / 8] |= (uint8_t)(is_kept(layout, feature) << feature % 8);
    out_write(out, present, sizeof present);
    out_bytes(out, bytes_skip(head, LAYOUT_HEADER_SIZE));
}

static void write_features(const PerfLayout *layout, uint64_t offset, Out *out)
{
    for (size_t feature = 0; feature < FEATURE_LIMIT; feature++)
        offset += is_kept(layout, feature) ? LAYOUT_SECTION_SIZE : 0;
    for (size_t feature = 0; feature < FEATURE_LIMIT; feature++) {
        if (!is_kept(layout, feature))
            continue;
        put_u64(out, offset);
        put_u64(out, layout->features[feature].len);
        offset += layout->features[feature].len;
    }
    for (size_t feature = 0; feature < FEATURE_LIMIT; feature++)
        if (is_kept(layout, feature))
            out_bytes(out, layout->features[feature]);
}

bool perf_plain_copy(Arena *arena, Input *input, Error *err)
{
    if (!layout_has_magic(input->head))
        return true;
    Bytes file, before;
    if (!input_map(arena, input, &file, err))
        return false;
    PerfLayout layout;
    Error unreadable; /* The other tool may do better. */
    if (!layout_read(file, &layout, &unreadable))
        return true;
    RecordStream stream = {.arena = arena, .data = layout.data};
    if (!stream_unpack(&stream, &before, err))
        return false;
    if (!stream.is_unpacked)
        return true;

    Out *copy = input_spill_begin(arena, err);
    if (!copy)
        return false;
    uint64_t data_size = before.len + stream.data.len;
    write_header(&layout, data_size, copy);
    out_bytes(copy, before);
    out_bytes(copy, stream.data);
    write_features(&layout, (uint64_t)(layout.data.ptr - file.ptr) + data_size, copy);
    return input_spill_finish(arena, copy, input, err);
}
