/* A borrowed run of bytes, and the small operations every parser needs.
 * Text from a recording is Bytes too: it need not end in NUL or be valid UTF-8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Sonde needs a little-endian host");

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

typedef struct {
    const uint8_t *ptr;
    size_t len;
} Bytes;

#define BYTES(literal) ((Bytes){(const uint8_t *)("" literal), sizeof(literal) - 1})
/* The arguments for a "%.*s". */
#define BYTES_ARG(bytes) (int)(bytes).len, (bytes).ptr ? (const char *)(bytes).ptr : ""
#define BYTES_NOT_FOUND SIZE_MAX

/* NULL gives an empty run. */
static inline Bytes bytes_of(const char *text)
{
    return (Bytes){(const uint8_t *)text, text ? strlen(text) : 0};
}

static inline bool bytes_equal(Bytes a, Bytes b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool bytes_is(Bytes bytes, const char *text)
{
    return bytes_equal(bytes, bytes_of(text));
}

/* bytes_take, bytes_skip and bytes_slice clamp to what is there, so any count is safe. */
static inline Bytes bytes_take(Bytes bytes, size_t count)
{
    return (Bytes){bytes.ptr, MIN_OF(count, bytes.len)};
}

static inline Bytes bytes_skip(Bytes bytes, size_t count)
{
    count = MIN_OF(count, bytes.len);
    return count == 0 ? bytes : (Bytes){bytes.ptr + count, bytes.len - count};
}

static inline Bytes bytes_slice(Bytes bytes, size_t offset, size_t count)
{
    return bytes_take(bytes_skip(bytes, offset), count);
}

static inline bool bytes_starts_with(Bytes bytes, const char *prefix)
{
    return bytes_is(bytes_take(bytes, strlen(prefix)), prefix);
}

static inline bool bytes_ends_with(Bytes bytes, const char *suffix)
{
    size_t len = strlen(suffix);
    return len <= bytes.len && bytes_is(bytes_skip(bytes, bytes.len - len), suffix);
}

static inline size_t bytes_find_byte(Bytes bytes, uint8_t byte)
{
    const uint8_t *found = bytes.len ? memchr(bytes.ptr, byte, bytes.len) : NULL;
    return found ? (size_t)(found - bytes.ptr) : BYTES_NOT_FOUND;
}

size_t bytes_find_last_byte(Bytes bytes, uint8_t byte);
size_t bytes_find(Bytes bytes, Bytes needle);
bool bytes_contains(Bytes bytes, const char *needle);
/* Orders as memcmp does, a prefix first. */
int bytes_compare(Bytes a, Bytes b);
bool bytes_is_ignoring_case(Bytes bytes, const char *text);

/* Returns what precedes the first `separator` and leaves what follows it in `rest`.
 * Without a separator it returns everything. */
Bytes bytes_cut(Bytes *rest, uint8_t separator);
/* Returns the next run of non-blank bytes, which is empty at the end. */
Bytes bytes_cut_word(Bytes *rest);
/* Drops a leading `prefix` and says whether it was there. */
bool bytes_eat(Bytes *rest, const char *prefix);
/* Drops ASCII white space at both ends. */
Bytes bytes_trim(Bytes bytes);
/* What follows the last '/'. */
Bytes bytes_basename(Bytes path);

/* Each accepts only a whole number that fills `text` and fits the type. */
bool bytes_to_int(Bytes text, int64_t *value);
bool bytes_to_hex(Bytes text, uint64_t *value); /* With or without "0x". */
bool bytes_to_real(Bytes text, double *value);  /* Finite decimals only. */

static inline uint16_t load_le16(const uint8_t *at)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint32_t load_le32(const uint8_t *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint64_t load_le64(const uint8_t *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

/* Arithmetic on times and sizes from a file wraps instead of being undefined. */
static inline int64_t wrapping_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_sub(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}
