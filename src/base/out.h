/* Buffered output to memory, a descriptor, or a file that appears whole or not at all.
 * A failed write is remembered and later output is dropped, so check once, in out_finish.
 * One thread at a time. */
#pragma once

#include <stdarg.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct Out {
    uint8_t *data;
    size_t len, cap;
    Arena *arena;
    int fd;      /* -1 for memory. */
    int failure; /* The errno of the first failed write. */
    struct Replacement *replacement;
    const char *name;
} Out;

Out *out_to_memory(Arena *arena);
/* `name` is for messages. The descriptor stays open. */
Out *out_to_fd(Arena *arena, int fd, const char *name);
/* `path` changes only when out_finish succeeds. "-" is standard output. NULL on failure. */
Out *out_to_file(Arena *arena, const char *path, Error *err);

void out_flush(Out *out);
/* Flushes, reports any failed write, and puts a file in place. It is no failure that the reader of
 * standard output stopped early, as `head` does. */
bool out_finish(Out *out, Error *err);

/* What a memory Out holds, followed by a NUL; valid until the next write. Set len to 0 to reuse. */
Bytes out_contents(Out *out);
const char *out_cstring(Out *out);

void out_make_room(Out *out, size_t count);

/* Room for `count` bytes at the end. The caller adds what it used to `len`. */
static inline uint8_t *out_reserve(Out *out, size_t count)
{
    if (UNLIKELY(out->cap - out->len < count))
        out_make_room(out, count);
    return out->data + out->len;
}

static inline void out_byte(Out *out, uint8_t byte)
{
    *out_reserve(out, 1) = byte;
    out->len++;
}

void out_write(Out *out, const void *data, size_t size);

static inline void out_bytes(Out *out, Bytes bytes)
{
    out_write(out, bytes.ptr, bytes.len);
}

static inline void out_text(Out *out, const char *text)
{
    out_write(out, text, strlen(text));
}

void out_repeat(Out *out, uint8_t byte, size_t count);
void out_int(Out *out, int64_t value);
void out_uint(Out *out, uint64_t value);
/* The shortest decimal that reads back as `value`; a whole one ends in ".0". */
void out_real(Out *out, double value);
/* Two lower-case digits a byte, as for a build id. */
void out_hex(Out *out, Bytes bytes);
PRINTF_LIKE(2) void out_printf(Out *out, const char *format, ...);
__attribute__((format(printf, 2, 0))) void out_vprintf(Out *out, const char *format, va_list args);
