/* Walks the records of a data section: joins split ones, unpacks compressed ones, and steps over
 * the hardware traces that follow some. Memory does not grow with the section. */
#pragma once

#include "base/out.h"
#include "import/perf/records.h"

typedef struct {
    Arena *arena;
    Bytes data; /* Of a mapped file. Replaced by a temporary one at the first compressed record. */
    size_t at;
    size_t resident_from;
    bool is_unpacked;

    /* Set at the end. */
    size_t unread;     /* Bytes after the last whole record. */
    bool is_corrupt;   /* Those bytes are not just the start of a record. */
    bool saw_aux_data; /* Such as Intel PT or ETM. */
} RecordStream;

/* The slow way of stream_next. */
const uint8_t *stream_next_of_any_kind(RecordStream *stream, Error *err);

/* The header of the next record, which is whole and lives as long as the arena.
 * NULL at the end, where `err->kind` is ERROR_NONE, and on failure. */
static inline const uint8_t *stream_next(RecordStream *stream, Error *err)
{
    enum { AHEAD = 8 << 10, MAPPED_AHEAD = 64 << 10, CACHE_LINE = 64, LINES = 4 };
    size_t left = stream->data.len - stream->at;
    _Static_assert(MAPPED_AHEAD > UINT16_MAX, "a sample fits into what is left");
    if (UNLIKELY(left <= MAPPED_AHEAD))
        return stream_next_of_any_kind(stream, err);
    const uint8_t *header = stream->data.ptr + stream->at;
    size_t size = record_size(header);
    if (UNLIKELY(load_le32(header) != RECORD_SAMPLE || size < RECORD_HEADER_SIZE))
        return stream_next_of_any_kind(stream, err);
    /* Each size leads to the next record, so the CPU cannot guess where the walk will go. And it
     * ignores a prefetch from a page that has not been read yet. */
    if ((stream->at ^ (stream->at + size)) >= MAPPED_AHEAD / 2)
        (void)*(const volatile uint8_t *)(header + MAPPED_AHEAD);
#pragma GCC unroll 4
    for (size_t line = 0; line < LINES; line++)
        __builtin_prefetch(header + AHEAD + line * CACHE_LINE);
    stream->at += size;
    return header;
}

/* Steps to the first compressed record, and unpacks it and the rest into `data`. `before` gets the
 * records that it stepped over. If there is none, `is_unpacked` stays false. */
bool stream_unpack(RecordStream *stream, Bytes *before, Error *err);

/* Lets the pages before `position`, an earlier value of `at`, leave memory. They stay readable. */
void stream_forget_before(RecordStream *stream, size_t position);
