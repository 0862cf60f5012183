#include "import/perf/stream.h"

#include "base/cursor.h"
#include "base/file.h"
#include "codec/input.h"

enum { BARE_TRACING_DATA_SIZE = 16, FORGET_STEP = 8 << 20 };

typedef enum { EXTENT_WHOLE, EXTENT_CUT, EXTENT_CORRUPT } Extent;

/* Finds how many bytes the first record of `data` takes, with any that trail it. */
static inline Extent measure(Bytes data, size_t *extent)
{
    if (data.len < RECORD_HEADER_SIZE)
        return EXTENT_CUT;
    uint32_t type = load_le32(data.ptr);
    size_t size = record_size(data.ptr);
    if (size < RECORD_HEADER_SIZE)
        return EXTENT_CORRUPT;
    if (size > data.len)
        return EXTENT_CUT;
    *extent = size;
    if (LIKELY(type < RECORD_TRACING_DATA))
        return EXTENT_WHOLE;

    /* Old versions of simpleperf count tracing data in the record's size; Linux perf does not. */
    Cursor cursor = cursor_of(record_at(data.ptr).body);
    uint64_t trailing = 0;
    if (type == RECORD_AUXTRACE)
        trailing = cursor_u64(&cursor);
    else if (type == RECORD_TRACING_DATA && size <= BARE_TRACING_DATA_SIZE)
        trailing = cursor_u32(&cursor);
    if (trailing > data.len - size)
        return EXTENT_CUT;
    *extent += trailing;
    return EXTENT_WHOLE;
}

static inline const uint8_t *take(RecordStream *stream)
{
    Bytes rest = bytes_skip(stream->data, stream->at);
    size_t extent = 0;
    Extent found = measure(rest, &extent);
    if (UNLIKELY(found != EXTENT_WHOLE)) {
        stream->unread += rest.len;
        stream->is_corrupt |= found == EXTENT_CORRUPT;
        stream->at = stream->data.len;
        return NULL;
    }
    stream->at += extent;
    return rest.ptr;
}

/* Joins the pieces from `piece` on. The result is NULL unless they make one whole record. */
static const uint8_t *join_pieces(RecordStream *stream, const uint8_t *piece)
{
    Out *joined = out_to_memory(stream->arena);
    for (; piece && load_le32(piece) == RECORD_SPLIT; piece = take(stream))
        out_bytes(joined, record_at(piece).body);
    Bytes whole = out_contents(joined);
    size_t extent;
    if (measure(whole, &extent) == EXTENT_WHOLE)
        return whole.ptr;
    stream->unread += whole.len;
    return NULL;
}

static bool is_compressed(const uint8_t *header)
{
    return load_le32(header) == RECORD_COMPRESSED || load_le32(header) == RECORD_COMPRESSED2;
}

static Bytes compressed_payload(PerfRecord record)
{
    if (record.type == RECORD_COMPRESSED)
        return record.body;
    Cursor cursor = cursor_of(record.body);
    uint64_t size = cursor_u64(&cursor);
    return bytes_take(cursor.rest, size);
}

/* Moves the whole records of `pending` to `spill`. False if it holds something else. */
static bool move_whole_records(Out *pending, Out *spill)
{
    Bytes rest = out_contents(pending);
    size_t extent = 0;
    Extent found;
    while ((found = measure(rest, &extent)) == EXTENT_WHOLE)
        rest = bytes_skip(rest, extent);
    if (rest.len < pending->len) {
        out_write(spill, pending->data, pending->len - rest.len);
        memmove(pending->data, rest.ptr, rest.len);
        pending->len = rest.len;
    }
    return found != EXTENT_CORRUPT;
}

/* Compressed records are pieces of one zstd stream, cut without regard to the records in it.
 * Plain records lie between them. Writes everything from `header` on as plain records. */
static bool write_unpacked(RecordStream *stream, const uint8_t *header, Out *spill, Error *err)
{
    Inflater *inflater = inflater_new(stream->arena, COMPRESSION_ZSTD, INPUT_MAX_SIZE);
    Out *pending = out_to_memory(stream->arena);
    for (; header && !spill->failure; header = take(stream)) {
        if (!is_compressed(header)) {
            out_write(spill, header, (size_t)(stream->data.ptr + stream->at - header));
            continue;
        }
        bool ok = inflater_feed(inflater, compressed_payload(record_at(header)), pending, err);
        if (!ok && err->kind == ERROR_LIMIT)
            return false;
        if (!move_whole_records(pending, spill) || !ok) {
            stream->is_corrupt = true;
            stream->unread += (size_t)(stream->data.ptr + stream->data.len - header);
            break;
        }
    }
    stream->unread += pending->len;
    return true;
}

static bool unpack(RecordStream *stream, const uint8_t *header, Error *err)
{
    Out *spill = input_spill_begin(stream->arena, err);
    if (!spill || !write_unpacked(stream, header, spill, err))
        return false;
    file_forget_pages(stream->data);
    Input unpacked = {.name = "compressed records"};
    stream->is_unpacked = true;
    stream->at = stream->resident_from = 0;
    return input_spill_finish(stream->arena, spill, &unpacked, err) &&
           input_map(stream->arena, &unpacked, &stream->data, err);
}

bool stream_unpack(RecordStream *stream, Bytes *before, Error *err)
{
    const uint8_t *header = take(stream);
    while (header && !is_compressed(header))
        header = take(stream);
    *before = bytes_take(stream->data, header ? (size_t)(header - stream->data.ptr) : stream->at);
    return !header || unpack(stream, header, err);
}

const uint8_t *stream_next_of_any_kind(RecordStream *stream, Error *err)
{
    for (const uint8_t *header; (header = take(stream));) {
        uint32_t type = load_le32(header);
        if (LIKELY(type < RECORD_AUXTRACE))
            return header;
        stream->saw_aux_data |= type == RECORD_AUXTRACE;
        if (type == RECORD_SPLIT)
            header = join_pieces(stream, header);
        else if (is_compressed(header) && !stream->is_unpacked) {
            if (!unpack(stream, header, err))
                return NULL;
            continue;
        }
        if (header)
            return header;
    }
    err->kind = ERROR_NONE;
    return NULL;
}

void stream_forget_before(RecordStream *stream, size_t position)
{
    if (position > stream->at || position < stream->resident_from + FORGET_STEP)
        return;
    file_forget_pages(bytes_skip(bytes_take(stream->data, position), stream->resident_from));
    stream->resident_from = position;
}
