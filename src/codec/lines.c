#include "codec/lines.h"

#include "base/file.h"
#include "codec/utf8.h"

enum { FIRST_CAPACITY = 256 * 1024 };

LineReader lines_open(Arena *arena, const Input *input)
{
    bool has_only_returns = bytes_find_byte(input->head, '\n') == BYTES_NOT_FOUND &&
                            bytes_find_byte(input->head, '\r') != BYTES_NOT_FOUND;
    Bytes text = input->head;
    bytes_eat(&text, UTF8_BYTE_ORDER_MARK);
    return (LineReader){.offset = input->head.len - text.len,
                        .arena = arena,
                        .input = input,
                        .buffer = arena_alloc(arena, 1, FIRST_CAPACITY),
                        .capacity = FIRST_CAPACITY,
                        .ending = has_only_returns ? '\r' : '\n'};
}

/* Moves the unfinished line to the front of the buffer, and reads on behind it. */
static bool refill(LineReader *reader, Error *err)
{
    size_t kept = reader->pending.len;
    if (kept >= LINES_MAX_LENGTH)
        return error_set(err, ERROR_LIMIT, "line %llu is longer than the limit of %d MiB",
                         (unsigned long long)reader->number + 1, LINES_MAX_LENGTH >> 20);
    if (kept)
        memmove(reader->buffer, reader->pending.ptr, kept);
    if (kept == reader->capacity)
        reader->buffer = vec_grow(reader->arena, reader->buffer, &reader->capacity, kept, 1, 1);

    int64_t count = file_read_at(reader->input->fd, reader->offset, reader->buffer + kept,
                                 reader->capacity - kept);
    if (count < 0)
        return error_errno(err, "cannot read line %llu", (unsigned long long)reader->number + 1);
    /* Nothing to read means that the file shrank, and ends here. */
    reader->offset = count ? reader->offset + (uint64_t)count : reader->input->size;
    reader->pending = (Bytes){reader->buffer, kept + (size_t)count};
    return true;
}

bool lines_next(LineReader *reader, Bytes *line, Error *err)
{
    size_t end;
    while ((end = bytes_find_byte(reader->pending, reader->ending)) == BYTES_NOT_FOUND &&
           reader->offset < reader->input->size)
        if (!refill(reader, err))
            return false;
    if (reader->pending.len == 0) {
        err->kind = ERROR_NONE;
        return false;
    }

    *line = bytes_take(reader->pending, end);
    reader->pending = bytes_skip(reader->pending, line->len + 1);
    reader->unfinished = end == BYTES_NOT_FOUND;
    reader->number++;
    /* A file that passed through `adb shell` on Windows has two returns to a line. */
    while (line->len && line->ptr[line->len - 1] == '\r')
        line->len--;
    return true;
}

Bytes lines_cut(Bytes *rest)
{
    size_t length = 0;
    while (length < rest->len && rest->ptr[length] != '\n' && rest->ptr[length] != '\r')
        length++;
    Bytes line = bytes_take(*rest, length);
    *rest = bytes_skip(*rest, length);
    if (!bytes_eat(rest, "\r\n"))
        *rest = bytes_skip(*rest, 1);
    return line;
}
