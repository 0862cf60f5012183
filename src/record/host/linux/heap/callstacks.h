/* Gives ids to the call stacks of heap samples, and writes each new stack, frame, function name and
 * mapping to the trace as interned data. */
#pragma once

#include "base/intmap.h"
#include "base/vec.h"
#include "preload/channel.h"
#include "record/host/linux/trace_file.h"

typedef struct Callstacks Callstacks;

/* The code in one process. Start with all zeros but the first two fields. */
typedef struct {
    Arena *arena;
    int32_t pid;
    VEC(struct CodeMapping) mappings;
    IntMap mapping_at; /* From a start address to its place in `mappings`. */
    IntMap frame_at;   /* From a return address to a frame's id. */
    uint64_t unloads;  /* After each, a mapping that looks the same may be of another build. */
} CodeSpace;

/* Lives as long as `arena`. */
Callstacks *callstacks_new(Arena *arena, TraceFile *file);

/* Takes in a MESSAGE_MAPPING. It replaces whatever it overlaps. */
void callstacks_map(Callstacks *stacks, CodeSpace *space, const Message *message, Bytes path);

/* `addresses` is the payload of a MESSAGE_ALLOC. Ids count up from 1. */
uint32_t callstacks_intern(Callstacks *stacks, CodeSpace *space, Bytes addresses);

/* Call before writing a packet that uses the ids. */
void callstacks_flush(Callstacks *stacks);
