/* A file to read at any offset, whatever it arrived as. A pipe or compressed data is first
 * spilled to a nameless temporary file, so memory does not grow with its size. */
#pragma once

#include "base/monitor.h"
#include "base/out.h"
#include "codec/compress.h"

#define INPUT_MAX_SIZE (UINT64_C(64) << 30)
enum { INPUT_HEAD_SIZE = 64 * 1024, INPUT_MAX_NESTING = 4 };

typedef struct {
    const char *name; /* For messages. */
    int fd;           /* For file_read_at, from any thread. */
    uint64_t size;
    Bytes head;         /* The first INPUT_HEAD_SIZE bytes. */
    const char *damage; /* What was lost while unpacking, or NULL. */
    bool is_cut_short;  /* That includes its own end. */
    Bytes manifest;     /* Of the archive that it came from, if that has one. */
} Input;

/* Opens a path, or "-" for standard input, without unpacking it. What is written afterwards is as
 * private as that file; see file_note_source. */
bool input_open(Arena *arena, const char *path, Input *input, Error *err);
/* Fails if the file has become shorter than it was when opened. */
bool input_check_whole(const Input *input, Error *err);
/* Replaces gzip or zstd data by its contents, and UTF-16 text by UTF-8. */
bool input_unpack(Arena *arena, Input *input, Monitor *monitor, Error *err);
/* Replaces the input by what the compressed stream at `offset` holds. */
bool input_inflate(Arena *arena, Input *input, uint64_t offset, Compression compression,
                   Monitor *monitor, Error *err);

/* To make an input out of anything else: write its bytes to the Out, then finish. */
Out *input_spill_begin(Arena *arena, Error *err);
bool input_spill_finish(Arena *arena, Out *spill, Input *input, Error *err);

/* Mapped pages count as resident once read; see file_forget_pages. */
bool input_map(Arena *arena, const Input *input, Bytes *contents, Error *err);
/* The whole of a small text file that a user wrote, unpacked and without a byte-order mark. */
bool input_read_text(Arena *arena, const char *path, size_t limit, Bytes *text, Error *err);
