#include "model/stacks.h"

#include "base/intmap.h"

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
    VEC(uint64_t) prefixes;    /* Scratch for stacks_path. */
};

Stacks *stacks_new(Arena *arena, Model *model)
{
    Stacks *stacks = ARENA_NEW(arena, Stacks);
    stacks->arena = arena;
    stacks->model = model;
    stacks->mappings.keys = strpool_new(arena);
    stacks->frames.keys = strpool_new(arena);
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

static uint64_t extend_path(uint64_t path, RowId frame)
{
    return hash_u64(path + frame * UINT64_C(0xd6e8feb86659fd93));
}

static RowId add_callsite(Stacks *stacks, RowId parent, RowId frame, uint64_t path)
{
    Model *model = stacks->model;
    CallsiteRow callsite = {
        .depth = parent == NO_ROW ? 0 : stack_profile_callsite_depth(model, parent) + 1,
        .parent_id = parent,
        .frame_id = frame,
    };
    RowId row = stack_profile_callsite_append(model, &callsite);
    intmap_put(stacks->arena, &stacks->callsites, path, row);
    VEC_EXTEND_TO(stacks->arena, &stacks->path_hashes, (size_t)row + 1);
    stacks->path_hashes.items[row] = path;
    return row;
}

RowId stacks_callsite(Stacks *stacks, RowId parent, RowId frame)
{
    uint64_t path = extend_path(parent == NO_ROW ? 0 : stacks->path_hashes.items[parent], frame);
    RowId row = (RowId)intmap_get(&stacks->callsites, path, NO_ROW);
    return row != NO_ROW ? row : add_callsite(stacks, parent, frame, path);
}

RowId stacks_path(Stacks *stacks, const RowId *frames, size_t count)
{
    count = MIN_OF(count, (size_t)STACKS_MAX_DEPTH);
    VEC_EXTEND_TO(stacks->arena, &stacks->prefixes, count);
    uint64_t *paths = stacks->prefixes.items;
    uint64_t path = 0;
    for (size_t at = count; at-- > 0;)
        paths[at] = path = extend_path(path, frames[at]);

    RowId row = NO_ROW;
    size_t missing = 0;
    while (missing < count &&
           (row = (RowId)intmap_get(&stacks->callsites, paths[missing], NO_ROW)) == NO_ROW)
        missing++;
    while (missing-- > 0)
        row = add_callsite(stacks, row, frames[missing], paths[missing]);
    return row;
}

MappingKind stacks_guess_kind(Bytes path)
{
    Bytes name = bytes_basename(path);
    if (bytes_starts_with(name, "[kernel") || bytes_starts_with(name, "[guest.kernel") ||
        bytes_starts_with(name, "vmlinux") || bytes_ends_with(name, ".ko") ||
        bytes_contains(name, ".ko."))
        return MAPPING_KERNEL;
    if (bytes_starts_with(path, "[JIT") || bytes_starts_with(name, "jitted-") ||
        bytes_starts_with(name, "TemporaryFile") ||
        (bytes_starts_with(name, "perf-") && bytes_ends_with(name, ".map")))
        return MAPPING_JIT;
    if (bytes_ends_with(name, ".dex") || bytes_ends_with(name, ".vdex") ||
        bytes_ends_with(name, ".jar") || bytes_ends_with(name, ".apk"))
        return MAPPING_DEX;
    return MAPPING_NATIVE;
}
