/* Owns memory and other resources, and frees them all at once.
 * Allocation never returns NULL (see guard.h). An arena belongs to one thread at a time. */
#pragma once

#include "base/bytes.h"

typedef struct Arena Arena;

/* A child is freed with its parent unless it is freed first: use one for scratch work.
 * Making and freeing a child counts as using the parent. `parent` may be NULL; only then,
 * with no guard to leave for, can the result be NULL. */
Arena *arena_new(Arena *parent);
void arena_free(Arena *arena);

/* Zeroed, and aligned to 8 bytes. The multiplication is checked. */
__attribute__((returns_nonnull)) void *arena_alloc(Arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, Type) ((Type *)arena_alloc(arena, 1, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))

/* The same, with its pages written once already. That is for a table whose entries are read first,
 * since a fresh page that is read before it is written faults twice. */
__attribute__((returns_nonnull)) void *arena_alloc_touched(Arena *arena, size_t count, size_t size);

/* Like realloc: added bytes are not zeroed, and `block` may be NULL. */
__attribute__((returns_nonnull)) void *arena_resize(Arena *arena, void *block, size_t old_size,
                                                    size_t new_size);
/* The same, where only the first `kept_size` bytes matter. */
__attribute__((returns_nonnull)) void *
arena_resize_keeping(Arena *arena, void *block, size_t old_size, size_t kept_size, size_t new_size);
/* Gives a large block back early; a small one stays until the arena is freed. */
void arena_release(Arena *arena, void *block, size_t size);

/* Calls `cleanup` when the arena is freed, newest first, while its memory is still valid.
 * If memory runs out here, it is called at once, so that nothing leaks. */
void arena_on_free(Arena *arena, void (*cleanup)(void *), void *context);

/* Copies end in a NUL, which the length does not count. */
Bytes arena_copy(Arena *arena, Bytes bytes);
char *arena_cstring(Arena *arena, Bytes bytes);
PRINTF_LIKE(2) char *arena_printf(Arena *arena, const char *format, ...);
