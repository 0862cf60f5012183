/* Turns a sample's addresses into frames, and at the end names them from the file's own symbols.
 * Only mappings that are hit become rows. */
#pragma once

#include "import/perf/embedded.h"
#include "model/schema_core.h"
#include "model/stacks.h"
#include "symbols/address_space.h"

#define UNKNOWN_PATH "[unknown]"

typedef struct {
    uint64_t start, end, offset;
    StrId path, build_id;
    StrId build; /* See embedded_build. */
    Upid upid;
    bool in_kernel;
    bool holds_jit_code; /* Simpleperf made it up, for code that ART compiled. */

    RowId row;     /* NO_ROW until it is hit. */
    uint64_t bias; /* Then, an address less its rel_pc. */
} PerfMap;

typedef struct {
    uint64_t address;
    uint32_t version; /* Of the address space, plus one so that a blank entry matches nothing. */
    RowId frame;
} CachedFrame;

enum { FRAME_CACHE_BITS = 15 };

typedef struct {
    Arena *arena;
    Model *model;
    Stacks *stacks;
    const Embedded *embedded;
    VEC(const PerfMap *) map_of_row;
    CachedFrame *cache;
} Frames;

Frames frames_new(Arena *arena, Stacks *stacks, const Embedded *embedded);

/* The frame of an address in one mapping. */
RowId frames_in_map(Frames *frames, PerfMap *map, uint64_t address);

static inline CachedFrame *frames_entry(const Frames *frames, const AddressSpace *space,
                                        uint64_t address)
{
    uint64_t hash =
        (address + ((uint64_t)(space->version + 1) << 24)) * UINT64_C(0x9e3779b97f4a7c15);
    return &frames->cache[hash >> (64 - FRAME_CACHE_BITS)];
}

/* For an address that is not in its entry: puts it there. */
void frames_fill_entry(Frames *frames, const AddressSpace *space, uint64_t address);

/* The frame of an address; NO_ROW where nothing is mapped. */
static inline RowId frames_find(Frames *frames, const AddressSpace *space, uint64_t address)
{
    const CachedFrame *entry = frames_entry(frames, space, address);
    if (UNLIKELY(entry->address != address || entry->version != space->version + 1))
        frames_fill_entry(frames, space, address);
    return entry->frame;
}

/* Call after embedded_finish. Symbols and build ids may come after the samples that need them. */
void frames_name_all(Frames *frames);
