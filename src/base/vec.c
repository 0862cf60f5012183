#include "base/vec.h"

void *vec_grow(Arena *arena, void *items, size_t *cap, size_t len, size_t extra, size_t item_size)
{
    enum { FIRST_CAPACITY = 4 };
    size_t capacity = MAX_OF(len + extra, MAX_OF(*cap * 2, (size_t)FIRST_CAPACITY));
    size_t size;
    if (__builtin_mul_overflow(capacity, item_size, &size))
        size = SIZE_MAX;
    items = arena_resize_keeping(arena, items, *cap * item_size, len * item_size, size);
    *cap = capacity;
    return items;
}

void vec_sort(void *items, size_t count, size_t item_size,
              int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        const uint8_t *item = (const uint8_t *)items + i * item_size;
        if (compare(item - item_size, item) > 0) {
            qsort(items, count, item_size, compare);
            return;
        }
    }
}
