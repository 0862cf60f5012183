/* Small blocks are carved from chunks. A large block is an allocation of its own, so that it can
 * grow in place and be given back. Under a sanitizer every block counts as large, which lets
 * the sanitizer see its edges. When memory is short, chunks and large blocks are spilled. */
#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arena_sources.h"
#include "base/guard.h"
#include "base/os/memory.h"
#include "base/pages.h"
#include "base/spill.h"

enum {
    ALIGNMENT = 8,
    FIRST_CHUNK = 4 * 1024,
    LARGEST_CHUNK = 16 * 1024 * 1024,
#ifdef SONDE_SANITIZED
    LARGE_FROM = 0,
    MAY_BE_HUGE = false,
#else
    LARGE_FROM = 32 * 1024,
    MAY_BE_HUGE = true,
#endif
};

/* A member of a circular list. */
typedef struct Link {
    struct Link *previous, *next;
} Link;

typedef enum { FROM_HEAP, FROM_HUGE_PAGES, FROM_FILE } Origin;

/* What a chunk or a large block follows. */
typedef struct {
    Link link;   /* First, so that a link is its allocation. */
    size_t size; /* With this header. */
    Origin origin;
} Allocation;

typedef struct Cleanup {
    void (*function)(void *);
    void *context;
    struct Cleanup *next;
} Cleanup;

struct Arena {
    Link siblings; /* First, so that a link is its arena. */
    Link children;
    Link allocations;
    Cleanup *cleanups;
    uint8_t *free_space;
    size_t free_size, next_chunk_size;
    PageWarmer warmer;
    Arena *parent;
    ArenaSources sources;
};

static void link_after(Link *head, Link *link)
{
    *link = (Link){head, head->next};
    head->next->previous = link;
    head->next = link;
}

static void link_remove(const Link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

static _Noreturn void out_of_memory(size_t size)
{
    guard_escape("out of memory, asking for %zu more bytes\n"
                 "%s, or use a shorter recording.",
                 size, os_memory_advice());
}

static bool is_large(size_t size)
{
    return size + 1 > LARGE_FROM;
}

static bool suits_huge_pages(size_t size)
{
    return MAY_BE_HUGE && size >= OS_HUGE_PAGE_SIZE && os_has_huge_pages();
}

static void *adopt(Arena *arena, Allocation *allocation, size_t size, Origin origin)
{
    *allocation = (Allocation){.size = size, .origin = origin};
    if (origin != FROM_FILE)
        spill_count_taken(size);
    link_after(&arena->allocations, &allocation->link);
    return allocation + 1;
}

static void give_back(Allocation *allocation)
{
    if (allocation->origin == FROM_FILE) {
        spill_free(allocation, allocation->size);
        return;
    }
    spill_count_returned(allocation->size);
    if (allocation->origin == FROM_HUGE_PAGES)
        os_free_huge(allocation + 1, allocation->size - sizeof *allocation);
    else
        free(allocation);
}

/* NULL if it should be ordinary memory after all. */
static Allocation *try_to_spill(size_t size)
{
    Error err;
    Allocation *allocation = spill_allocate(size, &err);
    if (!allocation && !spill_can_do_without(size))
        guard_escape("out of memory, and %s\n"
                     "Free some memory or disk space, or set SONDE_HOME to a folder with room.",
                     err.message);
    return allocation;
}

static void *allocate_large(Arena *arena, size_t size, bool is_zeroed)
{
    if (size >= SIZE_MAX / 2)
        out_of_memory(size);
    size_t whole = sizeof(Allocation) + size;
    Allocation *spilled = spill_is_wanted(whole, whole) ? try_to_spill(whole) : NULL;
    if (spilled)
        return adopt(arena, spilled, whole, FROM_FILE);
    Allocation *after_header = suits_huge_pages(size) ? os_allocate_huge(size) : NULL;
    if (after_header)
        return adopt(arena, after_header - 1, whole, FROM_HUGE_PAGES);
    /* Not malloc, which the tests that inject faults do not replace. */
    Allocation *allocation = is_zeroed ? calloc(1, whole) : realloc(NULL, whole);
    if (!allocation)
        out_of_memory(size);
    return adopt(arena, allocation, whole, FROM_HEAP);
}

Arena *arena_new(Arena *parent)
{
    Arena *arena = calloc(1, sizeof *arena);
    if (!arena) {
        if (parent)
            out_of_memory(sizeof *arena);
        return NULL;
    }
    arena->siblings = (Link){&arena->siblings, &arena->siblings};
    arena->children = (Link){&arena->children, &arena->children};
    arena->allocations = (Link){&arena->allocations, &arena->allocations};
    arena->next_chunk_size = FIRST_CHUNK;
    arena->parent = parent;
    if (parent)
        link_after(&parent->children, &arena->siblings);
    return arena;
}

Arena *arena_parent(const Arena *arena)
{
    return arena->parent;
}

ArenaSources *arena_sources(Arena *arena)
{
    return &arena->sources;
}

void arena_free(Arena *arena)
{
    if (!arena)
        return;
    for (Link *child = arena->children.next, *next; child != &arena->children; child = next) {
        next = child->next;
        arena_free((Arena *)child);
    }
    for (const Cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->function(cleanup->context);
    pages_await(&arena->warmer);
    for (Link *block = arena->allocations.next, *next; block != &arena->allocations; block = next) {
        next = block->next;
        give_back((Allocation *)block);
    }
    link_remove(&arena->siblings);
    free(arena);
}

static void add_chunk(Arena *arena, size_t least_size)
{
    size_t size = MAX_OF(arena->next_chunk_size, least_size);
    arena->free_space = allocate_large(arena, size, true);
    arena->free_size = size;
    arena->next_chunk_size = MIN_OF(size * 2, (size_t)LARGEST_CHUNK);
    if (size == LARGEST_CHUNK)
        pages_warm(&arena->warmer, arena->free_space, size);
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &size) || size == SIZE_MAX)
        out_of_memory(SIZE_MAX);
    if (is_large(size))
        return allocate_large(arena, size, true);

    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size >= arena->free_size)
        add_chunk(arena, size);
    void *block = arena->free_space;
    arena->free_space += size;
    arena->free_size -= size;
    return block;
}

void *arena_alloc_touched(Arena *arena, size_t count, size_t size)
{
    return memset(arena_alloc(arena, count, size), 0, count * size);
}

static bool can_reallocate(const Allocation *allocation, size_t size)
{
    size_t whole = sizeof(Allocation) + size;
    return allocation->origin == (suits_huge_pages(size) ? FROM_HUGE_PAGES : FROM_HEAP) &&
           size < SIZE_MAX / 2 &&
           (whole <= allocation->size || !spill_is_wanted(whole, whole - allocation->size));
}

/* NULL on failure. */
static Allocation *move_allocation(Allocation *allocation, size_t size)
{
    if (allocation->origin == FROM_HEAP)
        return realloc(allocation, sizeof *allocation + size);
    Allocation *after_header =
        os_resize_huge(allocation + 1, allocation->size - sizeof *allocation, size);
    return after_header ? after_header - 1 : NULL;
}

static void *reallocate(Arena *arena, Allocation *allocation, size_t size)
{
    link_remove(&allocation->link);
    Allocation *moved = move_allocation(allocation, size);
    if (!moved) {
        link_after(&arena->allocations, &allocation->link);
        out_of_memory(size);
    }
    spill_count_returned(moved->size);
    return adopt(arena, moved, sizeof(Allocation) + size, moved->origin);
}

/* realloc would copy all of a block, and so touch pages that were never used. */
void *arena_resize_keeping(Arena *arena, void *block, size_t old_size, size_t kept_size,
                           size_t new_size)
{
    Allocation *allocation = block && is_large(old_size) ? (Allocation *)block - 1 : NULL;
    if (allocation && is_large(new_size) && can_reallocate(allocation, new_size) &&
        (allocation->origin == FROM_HUGE_PAGES || kept_size >= old_size / 2))
        return reallocate(arena, allocation, new_size);
    void *moved = is_large(new_size) ? allocate_large(arena, new_size, false)
                                     : arena_alloc(arena, 1, new_size);
    if (block)
        memcpy(moved, block, MIN_OF(kept_size, new_size));
    arena_release(arena, block, old_size);
    return moved;
}

void *arena_resize(Arena *arena, void *block, size_t old_size, size_t new_size)
{
    return arena_resize_keeping(arena, block, old_size, old_size, new_size);
}

void arena_release(Arena *arena, void *block, size_t size)
{
    (void)arena;
    if (!block || !is_large(size))
        return;
    Allocation *allocation = (Allocation *)block - 1;
    link_remove(&allocation->link);
    give_back(allocation);
}

typedef struct {
    Arena *arena;
    Cleanup cleanup;
} Registration;

static bool add_cleanup(void *context, Error *err)
{
    (void)err;
    const Registration *registration = context;
    Cleanup *entry = ARENA_NEW(registration->arena, Cleanup);
    *entry = registration->cleanup;
    registration->arena->cleanups = entry;
    return true;
}

void arena_on_free(Arena *arena, void (*cleanup)(void *), void *context)
{
    Registration registration = {arena, {cleanup, context, arena->cleanups}};
    Error err;
    if (guard_run(add_cleanup, &registration, &err))
        return;
    cleanup(context);
    guard_escape("%s", err.message);
}

Bytes arena_copy(Arena *arena, Bytes bytes)
{
    return (Bytes){(const uint8_t *)arena_cstring(arena, bytes), bytes.len};
}

char *arena_cstring(Arena *arena, Bytes bytes)
{
    char *copy = arena_alloc(arena, 1, bytes.len + 1);
    if (bytes.len)
        memcpy(copy, bytes.ptr, bytes.len);
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int len = vsnprintf(NULL, 0, format, args);
    va_end(args);

    size_t size = (size_t)MAX_OF(len, 0) + 1;
    char *text = arena_alloc(arena, 1, size);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}
