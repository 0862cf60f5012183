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

/* The header of the next record, which is whole and lives as long as the arena.
 * NULL at the end, where `err->kind` is ERROR_NONE, and on failure. */
const uint8_t *stream_next(RecordStream *stream, Error *err);

/* Steps to the first compressed record, and unpacks it and the rest into `data`. `before` gets the
 * records that it stepped over. If there is none, `is_unpacked` stays false. */
bool stream_unpack(RecordStream *stream, Bytes *before, Error *err);

/* Lets the pages before `position`, an earlier value of `at`, leave memory. They stay readable. */
void stream_forget_before(RecordStream *stream, size_t position);
