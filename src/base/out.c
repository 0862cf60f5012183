#include "base/out.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "base/os/file.h"

enum { FILE_BUFFER_SIZE = 128 * 1024, FIRST_MEMORY_SIZE = 128 };

static Out *out_new(Arena *arena, int fd, const char *name, size_t capacity)
{
    Out *out = ARENA_NEW(arena, Out);
    *out = (Out){.data = arena_alloc(arena, 1, capacity),
                 .cap = capacity,
                 .arena = arena,
                 .fd = fd,
                 .name = name};
    return out;
}

Out *out_to_memory(Arena *arena)
{
    return out_new(arena, -1, "memory", FIRST_MEMORY_SIZE);
}

Out *out_to_fd(Arena *arena, int fd, const char *name)
{
    return out_new(arena, fd, name, FILE_BUFFER_SIZE);
}

Out *out_to_file(Arena *arena, const char *path, Error *err)
{
    if (strcmp(path, "-") == 0)
        return out_to_fd(arena, OS_STDOUT, "standard output");
    Replacement *replacement = file_replace_begin(arena, path, err);
    if (!replacement)
        return NULL;
    Out *out = out_to_fd(arena, replacement->fd, arena_cstring(arena, bytes_of(path)));
    out->replacement = replacement;
    return out;
}

static void write_through(Out *out, Bytes data)
{
    if (!out->failure && !file_write_all(out->fd, data))
        out->failure = errno;
}

void out_flush(Out *out)
{
    if (out->fd < 0)
        return;
    write_through(out, (Bytes){out->data, out->len});
    out->len = 0;
}

bool out_finish(Out *out, Error *err)
{
    out_flush(out);
    if (out->failure && !(out->failure == EPIPE && out->fd == OS_STDOUT)) {
        errno = out->failure;
        return error_errno(err, "writing %s", out->name);
    }
    return out->replacement ? file_replace_commit(out->replacement, err)
                            : file_check_mapped(out->arena, err);
}

Bytes out_contents(Out *out)
{
    *out_reserve(out, 1) = '\0';
    return (Bytes){out->data, out->len};
}

const char *out_cstring(Out *out)
{
    return (const char *)out_contents(out).ptr;
}

void out_make_room(Out *out, size_t count)
{
    out_flush(out);
    if (out->cap - out->len < count)
        out->data = vec_grow(out->arena, out->data, &out->cap, out->len, count, 1);
}

void out_write(Out *out, const void *data, size_t size)
{
    if (out->fd >= 0 && size >= out->cap) {
        out_flush(out);
        write_through(out, (Bytes){data, size});
    } else if (size) {
        memcpy(out_reserve(out, size), data, size);
        out->len += size;
    }
}

void out_repeat(Out *out, uint8_t byte, size_t count)
{
    memset(out_reserve(out, count), byte, count);
    out->len += count;
}

void out_uint(Out *out, uint64_t value)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    out_write(out, digits + first, sizeof digits - first);
}

void out_int(Out *out, int64_t value)
{
    if (value < 0)
        out_byte(out, '-');
    out_uint(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void out_real(Out *out, double value)
{
    if (fabs(value) < 1e15 && value == trunc(value)) {
        out_int(out, (int64_t)value);
        out_text(out, ".0");
        return;
    }
    char text[32];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    out_text(out, text);
    if (!strpbrk(text, ".en"))
        out_text(out, ".0");
}

void out_hex(Out *out, Bytes bytes)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.len; i++) {
        out_byte(out, (uint8_t)digits[bytes.ptr[i] >> 4]);
        out_byte(out, (uint8_t)digits[bytes.ptr[i] & 15]);
    }
}

void out_vprintf(Out *out, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    size_t room = out->cap - out->len;
    int len = vsnprintf((char *)out->data + out->len, room, format, args);
    if (len > 0 && (size_t)len >= room)
        vsnprintf((char *)out_reserve(out, (size_t)len + 1), (size_t)len + 1, format, again);
    va_end(again);
    out->len += (size_t)MAX_OF(len, 0);
}

void out_printf(Out *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    out_vprintf(out, format, args);
    va_end(args);
}
