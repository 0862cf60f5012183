#include "base/bytes.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static bool is_blank(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

size_t bytes_find_last_byte(Bytes bytes, uint8_t byte)
{
    for (size_t at = bytes.len; at-- > 0;)
        if (bytes.ptr[at] == byte)
            return at;
    return BYTES_NOT_FOUND;
}

size_t bytes_find(Bytes bytes, Bytes needle)
{
    if (needle.len == 0)
        return 0;
    if (needle.len > bytes.len)
        return BYTES_NOT_FOUND;
    const uint8_t *found = memmem(bytes.ptr, bytes.len, needle.ptr, needle.len);
    return found ? (size_t)(found - bytes.ptr) : BYTES_NOT_FOUND;
}

bool bytes_contains(Bytes bytes, const char *needle)
{
    return bytes_find(bytes, bytes_of(needle)) != BYTES_NOT_FOUND;
}

int bytes_compare(Bytes a, Bytes b)
{
    size_t shared = MIN_OF(a.len, b.len);
    int order = shared ? memcmp(a.ptr, b.ptr, shared) : 0;
    return order ? order : COMPARE(a.len, b.len);
}

bool bytes_is_ignoring_case(Bytes bytes, const char *text)
{
    if (bytes.len != strlen(text))
        return false;
    for (size_t i = 0; i < bytes.len; i++)
        if (tolower(bytes.ptr[i]) != tolower((unsigned char)text[i]))
            return false;
    return true;
}

Bytes bytes_cut(Bytes *rest, uint8_t separator)
{
    Bytes head = bytes_take(*rest, bytes_find_byte(*rest, separator));
    *rest = bytes_skip(*rest, head.len + 1);
    return head;
}

static Bytes skip_blanks(Bytes bytes)
{
    size_t count = 0;
    while (count < bytes.len && is_blank(bytes.ptr[count]))
        count++;
    return bytes_skip(bytes, count);
}

Bytes bytes_cut_word(Bytes *rest)
{
    Bytes text = skip_blanks(*rest);
    size_t len = 0;
    while (len < text.len && !is_blank(text.ptr[len]))
        len++;
    *rest = bytes_skip(text, len);
    return bytes_take(text, len);
}

bool bytes_eat(Bytes *rest, const char *prefix)
{
    if (!bytes_starts_with(*rest, prefix))
        return false;
    *rest = bytes_skip(*rest, strlen(prefix));
    return true;
}

Bytes bytes_trim(Bytes bytes)
{
    bytes = skip_blanks(bytes);
    while (bytes.len && is_blank(bytes.ptr[bytes.len - 1]))
        bytes.len--;
    return bytes;
}

Bytes bytes_basename(Bytes path)
{
    size_t slash = bytes_find_last_byte(path, '/');
    return slash == BYTES_NOT_FOUND ? path : bytes_skip(path, slash + 1);
}

bool bytes_to_int(Bytes text, int64_t *value)
{
    bool negative = text.len && text.ptr[0] == '-';
    if (negative || (text.len && text.ptr[0] == '+'))
        text = bytes_skip(text, 1);
    if (text.len == 0)
        return false;

    int64_t sum = 0;
    for (size_t i = 0; i < text.len; i++) {
        int digit = text.ptr[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, negative ? -digit : digit, &sum))
            return false;
    }
    *value = sum;
    return true;
}

bool bytes_to_hex(Bytes text, uint64_t *value)
{
    if (text.len > 2 && text.ptr[0] == '0' && (text.ptr[1] | 0x20) == 'x')
        text = bytes_skip(text, 2);
    if (text.len == 0)
        return false;

    uint64_t sum = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned digit = text.ptr[i] - (unsigned)'0';
        unsigned letter = (text.ptr[i] | 0x20U) - 'a';
        if ((digit > 9 && letter > 5) || sum >> 60)
            return false;
        sum = sum << 4 | (digit <= 9 ? digit : letter + 10);
    }
    *value = sum;
    return true;
}

bool bytes_to_real(Bytes text, double *value)
{
    char copy[400]; /* The largest double has 309 digits. */
    if (text.len == 0 || text.len >= sizeof copy)
        return false;
    memcpy(copy, text.ptr, text.len);
    copy[text.len] = '\0';
    if (strspn(copy, "0123456789+-.eE") != text.len)
        return false;

    char *end;
    double parsed = strtod(copy, &end);
    if (*end || !isfinite(parsed))
        return false;
    *value = parsed;
    return true;
}
