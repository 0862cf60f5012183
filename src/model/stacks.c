#include "model/stacks.h"

#include "model/notes.h"

enum { USUAL_DEPTH = 256 };

/* Gives rows to keys of any size. */
typedef struct {
    StrPool *keys;
    VEC(RowId) rows; /* By the key's id. */
} RowsByKey;

struct Stacks {
    Arena *arena;
    Model *model;
    RowsByKey mappings, frames;
    /* Callsites are found by a hash of their whole path rather than by parent and frame, so that
     * a known stack costs one cache miss instead of one a frame. Among ten million callsites,
     * two share a 64-bit hash in one recording of 400,000. */
    IntMap callsites;
    VEC(uint64_t) path_hashes; /* By callsite. */
    uint64_t factors[USUAL_DEPTH];
};

/* Odd, and otherwise as good as random: SplitMix64. */
static uint64_t factor_of_depth(size_t depth)
{
    uint64_t bits = (depth + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (bits ^ bits >> 31) | 1;
}

Stacks *stacks_new(Arena *arena, Model *model)
{
    Stacks *stacks = ARENA_NEW(arena, Stacks);
    stacks->arena = arena;
    stacks->model = model;
    stacks->mappings.keys = strpool_new(arena);
    stacks->frames.keys = strpool_new(arena);
    for (size_t depth = 0; depth < USUAL_DEPTH; depth++)
        stacks->factors[depth] = factor_of_depth(depth);
    return stacks;
}

/* NO_ROW for a new key, whose row the caller then stores. */
static RowId *row_slot(Arena *arena, RowsByKey *rows, const void *key, size_t size)
{
    StrId id = strpool_intern(rows->keys, (Bytes){key, size});
    while (rows->rows.len <= id.index)
        VEC_PUSH(arena, &rows->rows, NO_ROW);
    return &rows->rows.items[id.index];
}

RowId stacks_mapping(Stacks *stacks, const MappingRow *mapping)
{
    const int64_t key[] = {
        mapping->build_id.index, mapping->exact_offset, mapping->start_offset,
        mapping->start,          mapping->end,          mapping->load_bias,
        mapping->name.index,     mapping->kind,         mapping->address_kind,
        mapping->upid,
    };
    RowId *row = row_slot(stacks->arena, &stacks->mappings, key, sizeof key);
    if (*row == NO_ROW)
        *row = stack_profile_mapping_append(stacks->model, mapping);
    return *row;
}

RowId stacks_named_mapping(Stacks *stacks, Bytes name, MappingKind kind)
{
    MappingRow mapping = stack_profile_mapping_blank();
    mapping.build_id = model_intern(stacks->model, BYTES(""));
    mapping.name = model_intern(stacks->model, name);
    mapping.kind = kind;
    mapping.address_kind = ADDRESS_NONE;
    return stacks_mapping(stacks, &mapping);
}

RowId stacks_frame(Stacks *stacks, RowId mapping, uint64_t rel_pc, StrId name)
{
    const uint64_t key[] = {intmap_pair(mapping, name.index), rel_pc};
    RowId *row = row_slot(stacks->arena, &stacks->frames, key, sizeof key);
    if (*row == NO_ROW) {
        FrameRow frame = stack_profile_frame_blank();
        frame.name = name;
        frame.mapping = mapping;
        frame.rel_pc = (int64_t)rel_pc;
        *row = stack_profile_frame_append(stacks->model, &frame);
    }
    return *row;
}

/* A path's hash is the sum of these, so its frames need not wait for each other, and a caller's
 * hash follows by subtraction. With a random factor for each depth, this is multilinear hashing. */
static inline uint64_t path_term(const Stacks *stacks, RowId frame, size_t depth)
{
    uint64_t factor = LIKELY(depth < USUAL_DEPTH) ? stacks->factors[depth] : factor_of_depth(depth);
    return ((uint64_t)frame + 1) * factor;
}

static RowId add_callsite(Stacks *stacks, CallsiteRow callsite, uint64_t path)
{
    if (UNLIKELY(callsite.depth == STACKS_MAX_DEPTH - 1))
        notes_warn(stacks->model,
                   "some stacks reach the limit of %d frames; callers beyond that were left out",
                   STACKS_MAX_DEPTH);
    RowId row = stack_profile_callsite_append(stacks->model, &callsite);
    intmap_put(stacks->arena, &stacks->callsites, path, row);
    VEC_EXTEND_TO(stacks->arena, &stacks->path_hashes, (size_t)row + 1);
    stacks->path_hashes.items[row] = path;
    return row;
}

static RowId find_callsite(const Stacks *stacks, uint64_t path)
{
    return (RowId)intmap_get(&stacks->callsites, path, NO_ROW);
}

RowId stacks_callsite(Stacks *stacks, RowId parent, RowId frame)
{
    bool is_root = parent == NO_ROW;
    int64_t depth = is_root ? 0 : stack_profile_callsite_depth(stacks->model, parent) + 1;
    uint64_t path = stacks_extend_hash(stacks, is_root ? 0 : stacks->path_hashes.items[parent],
                                       frame, (size_t)depth);
    RowId row = find_callsite(stacks, path);
    return row != NO_ROW ? row : add_callsite(stacks, (CallsiteRow){depth, parent, frame}, path);
}

uint64_t stacks_extend_hash(const Stacks *stacks, uint64_t caller_hash, RowId frame, size_t depth)
{
    return caller_hash + path_term(stacks, frame, depth);
}

void stacks_prefetch_hash(const Stacks *stacks, uint64_t hash)
{
    intmap_prefetch(&stacks->callsites, hash);
}

RowId stacks_callsite_by_hash(Stacks *stacks, uint64_t hash, RowId frame, size_t depth)
{
    RowId known = find_callsite(stacks, hash);
    if (LIKELY(known != NO_ROW))
        return known;
    RowId parent = depth ? find_callsite(stacks, hash - path_term(stacks, frame, depth)) : NO_ROW;
    return add_callsite(stacks, (CallsiteRow){(int64_t)depth, parent, frame}, hash);
}

void stacks_prepare_path(const Stacks *stacks, const RowId *frames, size_t count, StackPath *path)
{
    count = MIN_OF(count, (size_t)STACKS_MAX_DEPTH);
    uint64_t hash = 0;
    for (size_t at = 0; at < count; at++)
        hash += path_term(stacks, frames[at], count - 1 - at);
    *path = (StackPath){frames, count, hash};
}

/* Prefetches overlap only while they follow each other closely, since each may have to wait for
 * its page's address. A new path also asks for its callers. */
void stacks_prefetch_paths(const Stacks *stacks, const StackPath *paths, size_t count)
{
    enum { CALLERS = 3 };
    for (size_t i = 0; i < count; i++)
        intmap_prefetch(&stacks->callsites, paths[i].hash);
    for (const StackPath *path = paths; path < paths + count; path++) {
        if (find_callsite(stacks, path->hash) != NO_ROW)
            continue;
        uint64_t hash = path->hash;
        for (size_t at = 0; at < CALLERS && at + 1 < path->count; at++) {
            hash -= path_term(stacks, path->frames[at], path->count - 1 - at);
            intmap_prefetch(&stacks->callsites, hash);
        }
    }
}

/* Finds the longest part that is known, from the root, and adds the rest. */
RowId stacks_finish_path(Stacks *stacks, const StackPath *path)
{
    uint64_t hash = path->hash;
    RowId row = NO_ROW;
    size_t missing = 0;
    for (; missing < path->count && (row = find_callsite(stacks, hash)) == NO_ROW; missing++)
        hash -= path_term(stacks, path->frames[missing], path->count - 1 - missing);
    while (missing-- > 0) {
        size_t depth = path->count - 1 - missing;
        hash += path_term(stacks, path->frames[missing], depth);
        row = add_callsite(stacks, (CallsiteRow){(int64_t)depth, row, path->frames[missing]}, hash);
    }
    return row;
}

RowId stacks_path(Stacks *stacks, const RowId *frames, size_t count)
{
    StackPath path;
    stacks_prepare_path(stacks, frames, count, &path);
    return stacks_finish_path(stacks, &path);
}

MappingKind stacks_guess_kind(Bytes path)
{
    Bytes name = bytes_basename(path);
    if (bytes_starts_with(name, "[kernel") || bytes_starts_with(name, "[guest.kernel") ||
        bytes_starts_with(name, "vmlinux") || bytes_ends_with(name, ".ko") ||
        bytes_contains(name, ".ko."))
        return MAPPING_KERNEL;
    if (bytes_starts_with(path, "[JIT") || bytes_starts_with(name, "jitted-") ||
        bytes_starts_with(name, "TemporaryFile") || bytes_contains(name, "jit-cache") ||
        bytes_contains(name, "jit-code-cache") || bytes_contains(name, "jit-zygote-cache") ||
        (bytes_starts_with(name, "perf-") && bytes_ends_with(name, ".map")))
        return MAPPING_JIT;
    if (bytes_ends_with(name, ".dex") || bytes_ends_with(name, ".vdex") ||
        bytes_ends_with(name, ".jar") || bytes_ends_with(name, ".apk"))
        return MAPPING_DEX;
    return MAPPING_NATIVE;
}
