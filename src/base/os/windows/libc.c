#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "base/os/windows/win32.h"

#undef qsort
#undef strerror

/* MinGW's lgamma also writes the global signgam, which nothing reads. */
double lgamma_r(double x, int *sign)
{
    *sign = x < 0 && fmod(floor(x), 2) != 0 ? -1 : 1;
    return lgamma(x);
}

void *memmem(const void *text, size_t size, const void *wanted, size_t wanted_size)
{
    if (wanted_size == 0)
        return (void *)text;
    if (wanted_size > size)
        return NULL;
    const char *last = (const char *)text + size - wanted_size;
    for (const char *at = text; (at = memchr(at, *(const char *)wanted, (size_t)(last + 1 - at)));
         at++)
        if (memcmp(at, wanted, wanted_size) == 0)
            return (void *)at;
    return NULL;
}

void *memrchr(const void *text, int byte, size_t size)
{
    for (const uint8_t *at = (const uint8_t *)text + size; at != text;)
        if (*--at == (uint8_t)byte)
            return (void *)at;
    return NULL;
}

char *strcasestr(const char *text, const char *wanted)
{
    size_t size = strlen(wanted);
    if (size == 0)
        return (char *)text;
    int first = tolower((unsigned char)*wanted);
    for (; *text; text++)
        if (tolower((unsigned char)*text) == first && strncasecmp(text, wanted, size) == 0)
            return (char *)text;
    return NULL;
}

typedef struct {
    size_t size;
    int (*compare)(const void *, const void *);
    uint8_t *spare; /* Room for half of the items. */
} Sort;

static void merge_sort(const Sort *sort, uint8_t *items, size_t count)
{
    if (count < 2)
        return;
    size_t size = sort->size, half = count / 2;
    uint8_t *right = items + half * size, *end = items + count * size;
    merge_sort(sort, items, half);
    merge_sort(sort, right, count - half);
    if (sort->compare(right - size, right) <= 0)
        return;
    uint8_t *left = memcpy(sort->spare, items, half * size), *left_end = left + half * size;
    for (; left < left_end; items += size) {
        uint8_t **from = right == end || sort->compare(left, right) <= 0 ? &left : &right;
        memcpy(items, *from, size);
        *from += size;
    }
}

void win32_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count < 2)
        return;
    Sort sort = {.size = size, .compare = compare, .spare = malloc(count / 2 * size)};
    if (sort.spare)
        merge_sort(&sort, items, count);
    else
        qsort(items, count, size, compare);
    free(sort.spare);
}

const char *win32_describe_errno(int code)
{
    switch (code) {
    case EBUSY:
        return "Another program is using it";
    case EILSEQ:
        return "Its name is not UTF-8";
    case ERRNO_UNSAFE_FOR_BATCH:
        return "A .bat or .cmd file cannot be given an argument that holds \", % or a line break";
    default:
        return strerror(code);
    }
}
