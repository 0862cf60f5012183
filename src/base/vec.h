/* A growable array in an arena. All zeros is an empty one. Growing may move the items. */
#pragma once

#include <stdlib.h>

#include "base/arena.h"

#define VEC(Type)                                                                                  \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t len, cap;                                                                           \
    }

typedef VEC(const char *) StringList;

/* Makes room for `extra` more items. Whatever lay past the end may be lost. */
#define VEC_RESERVE(arena, vec, extra)                                                             \
    ((vec)->cap - (vec)->len >= (size_t)(extra)                                                    \
         ? (void)0                                                                                 \
         : (void)((vec)->items = vec_grow(arena, (vec)->items, &(vec)->cap, (vec)->len, (extra),   \
                                          sizeof *(vec)->items)))

/* The value must not read `vec` itself: copy such a value to a variable first. */
#define VEC_PUSH(arena, vec, ...)                                                                  \
    (VEC_RESERVE(arena, vec, 1), (void)((vec)->items[(vec)->len++] = (__VA_ARGS__)))

/* Lengthens the array with zeroed items until it has `count`. */
#define VEC_EXTEND_TO(arena, vec, count)                                                           \
    ((size_t)(count) <= (vec)->len                                                                 \
         ? (void)0                                                                                 \
         : (VEC_RESERVE(arena, vec, (count) - (vec)->len),                                         \
            memset((vec)->items + (vec)->len, 0, ((count) - (vec)->len) * sizeof *(vec)->items),   \
            (void)((vec)->len = (count))))

#define VEC_LAST(vec) ((vec)->items[(vec)->len - 1])

/* Not stable: break every tie in `compare`, or the order will differ between systems. */
#define VEC_SORT(vec, compare) vec_sort((vec)->items, (vec)->len, sizeof *(vec)->items, compare)

#define VEC_RELEASE(arena, vec)                                                                    \
    (arena_release(arena, (vec)->items, (vec)->cap * sizeof *(vec)->items), (vec)->items = NULL,   \
     (void)((vec)->len = (vec)->cap = 0))

__attribute__((returns_nonnull)) void *vec_grow(Arena *arena, void *items, size_t *cap, size_t len,
                                                size_t extra, size_t item_size);
/* Like qsort, but quick for items that are in order already. */
void vec_sort(void *items, size_t count, size_t item_size,
              int (*compare)(const void *, const void *));
