#include "model/heap_ids.h"

#include "base/guard.h"

enum { PAGE_SHIFT = 10, PAGE_MASK = (1 << PAGE_SHIFT) - 1, MAX_OBJECTS = INT32_MAX };

#define NO_PAGE UINT64_MAX

void heap_ids_add(Arena *arena, HeapIds *ids, uint64_t id, uint32_t type)
{
    if (UNLIKELY(ids->ids.len == MAX_OBJECTS))
        guard_escape("the heap has passed the limit of two billion objects");
    VEC_PUSH(arena, &ids->ids, id);
    VEC_PUSH(arena, &ids->types, type);
}

/* Gives each page a place for its entries, and a length of zero. */
static void lay_out_pages(Arena *arena, HeapIds *ids)
{
    uint64_t page = NO_PAGE, *count = NULL;
    VEC(uint64_t) pages = {0};
    for (size_t i = 0; i < ids->ids.len; i++) {
        if (!count || ids->ids.items[i] >> PAGE_SHIFT != page) {
            page = ids->ids.items[i] >> PAGE_SHIFT;
            count = intmap_slot(arena, &ids->pages, page, NULL);
        }
        if ((*count)++ == 0)
            VEC_PUSH(arena, &pages, page);
    }
    uint32_t start = 0;
    for (size_t i = 0; i < pages.len; i++) {
        uint64_t *span = intmap_find(&ids->pages, pages.items[i]);
        uint32_t length = (uint32_t)*span;
        *span = intmap_pair(start, 0);
        start += length;
    }
    VEC_RELEASE(arena, &pages);
}

static int compare_entries(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static bool is_ascending(const uint64_t *entries, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++)
        if (entries[i] >> 32 <= entries[i - 1] >> 32)
            return false;
    return true;
}

/* False if an id repeats. The first object with that id is then the one that is found. */
static bool build(Arena *arena, HeapIds *ids)
{
    lay_out_pages(arena, ids);
    uint64_t page = NO_PAGE, *span = NULL;
    for (size_t i = 0; i < ids->ids.len; i++) {
        uint64_t id = ids->ids.items[i];
        if (!span || id >> PAGE_SHIFT != page) {
            page = id >> PAGE_SHIFT;
            span = intmap_find(&ids->pages, page);
        }
        ids->entries[(*span >> 32) + (uint32_t)*span] = intmap_pair(id & PAGE_MASK, (uint32_t)i);
        ++*span;
    }
    bool distinct = true;
    IntMapEntry each;
    for (size_t at = 0; intmap_next(&ids->pages, &at, &each);) {
        uint64_t *entries = ids->entries + (each.value >> 32);
        if (is_ascending(entries, (uint32_t)each.value))
            continue;
        qsort(entries, (uint32_t)each.value, sizeof *entries, compare_entries);
        distinct &= is_ascending(entries, (uint32_t)each.value);
    }
    ids->last_page = NO_PAGE;
    return distinct;
}

void heap_ids_index(Arena *arena, HeapIds *ids)
{
    ids->entries = ARENA_ARRAY(arena, uint64_t, ids->ids.len);
    if (!build(arena, ids)) {
        size_t kept = 0;
        for (size_t i = 0; i < ids->ids.len; i++) {
            if (heap_ids_find(ids, ids->ids.items[i]) != i)
                continue;
            ids->ids.items[kept] = ids->ids.items[i];
            ids->types.items[kept++] = ids->types.items[i];
        }
        ids->ids.len = ids->types.len = kept;
        intmap_release(arena, &ids->pages);
        build(arena, ids);
    }
    VEC_RELEASE(arena, &ids->ids);
}

uint32_t heap_ids_find(HeapIds *ids, uint64_t id)
{
    if (id >> PAGE_SHIFT != ids->last_page) {
        ids->last_page = id >> PAGE_SHIFT;
        ids->last_span = intmap_get(&ids->pages, ids->last_page, 0);
    }
    uint32_t count = (uint32_t)ids->last_span;
    if (count == 0)
        return NO_ROW;
    const uint64_t *entry = ids->entries + (ids->last_span >> 32);
    uint64_t lowest = intmap_pair(id & PAGE_MASK, 0);
    for (; count > 1; count -= count / 2)
        entry += entry[count / 2 - 1] < lowest ? count / 2 : 0;
    return *entry >> 32 == (id & PAGE_MASK) ? (uint32_t)*entry : NO_ROW;
}
