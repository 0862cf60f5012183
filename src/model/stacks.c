#include "model/stacks.h"

#include "model/notes.h"

enum { HASH_BITS = 32, FIRST_SLOT_BITS = 4, LONGEST_STEP = 5 };

/* Gives rows to keys of any size. */
typedef struct {
    StrPool *keys;
    VEC(RowId) rows; /* By the key's id. */
} RowsByKey;

typedef struct {
    RowId parent, frame;
    uint32_t hash;
    uint32_t number; /* One more than its row, or zero in a free slot. */
} CallsiteSlot;

struct Stacks {
    Arena *arena;
    Model *model;
    RowsByKey mappings, frames;
    /* A callsite is placed by the hash of its whole stack, so the lookups of a stack's frames need
     * not wait for each other. Linear probing, at most half full. */
    CallsiteSlot *slots;
    unsigned slot_bits, expected_bits;
    VEC(uint32_t) hashes; /* By callsite, as far as stacks_callsite has needed them. */
};

Stacks *stacks_new(Arena *arena, Model *model)
{
    Stacks *stacks = ARENA_NEW(arena, Stacks);
    stacks->arena = arena;
    stacks->model = model;
    stacks->mappings.keys = strpool_new(arena);
    stacks->frames.keys = strpool_new(arena);
    stacks->slot_bits = FIRST_SLOT_BITS;
    stacks->slots = ARENA_ARRAY(arena, CallsiteSlot, (size_t)1 << FIRST_SLOT_BITS);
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

static inline uint32_t slot_mask(const Stacks *stacks)
{
    return UINT32_MAX >> (HASH_BITS - stacks->slot_bits);
}

static inline uint32_t home_of(const Stacks *stacks, uint32_t hash)
{
    return hash >> (HASH_BITS - stacks->slot_bits);
}

/* The callsite's slot, or the free one where it belongs. */
static inline CallsiteSlot *probe(const Stacks *stacks, RowId parent, RowId frame, uint32_t hash)
{
    for (uint32_t at = home_of(stacks, hash);; at = (at + 1) & slot_mask(stacks)) {
        CallsiteSlot *slot = &stacks->slots[at];
        if (LIKELY(slot->parent == parent && slot->frame == frame) || slot->number == 0)
            return slot;
    }
}

/* The slots are in the order of their hashes, so this goes through both arrays from end to end. */
static void grow_slots(Stacks *stacks)
{
    unsigned step = stacks->expected_bits - stacks->slot_bits;
    step = step >= 1 && step <= LONGEST_STEP ? step : 1;
    CallsiteSlot *old = stacks->slots;
    size_t old_count = (size_t)1 << stacks->slot_bits, used = 0;
    stacks->slots = arena_alloc_touched(stacks->arena, old_count << step, sizeof *old);
    stacks->slot_bits += step;
    for (size_t i = 0; i < old_count; i++) {
        CallsiteSlot slot = old[used] = old[i];
        used += slot.number != 0;
    }
    for (size_t i = 0; i < used; i++)
        *probe(stacks, old[i].parent, old[i].frame, old[i].hash) = old[i];
    arena_release(stacks->arena, old, old_count * sizeof *old);
}

void stacks_expect(Stacks *stacks, RowId callsite_count)
{
    while (stacks->expected_bits < HASH_BITS &&
           (size_t)1 << stacks->expected_bits < 2 * (size_t)callsite_count)
        stacks->expected_bits++;
}

static RowId add_callsite(Stacks *stacks, CallsiteSlot *slot, RowId parent, RowId frame,
                          uint32_t hash, size_t depth)
{
    if (UNLIKELY(depth == STACKS_MAX_DEPTH - 1))
        notes_warn(stacks->model,
                   "some stacks reach the limit of %d frames; callers beyond that were left out",
                   STACKS_MAX_DEPTH);
    RowId row =
        stack_profile_callsite_append(stacks->model, &(CallsiteRow){(int64_t)depth, parent, frame});
    *slot = (CallsiteSlot){parent, frame, hash, row + 1};
    if (UNLIKELY(row > slot_mask(stacks) / 2 && stacks->slot_bits < HASH_BITS))
        grow_slots(stacks);
    return row;
}

void stacks_prefetch_hash(const Stacks *stacks, uint32_t hash)
{
    enum { USUAL_PROBES = 2 };
    uint32_t home = home_of(stacks, hash);
    __builtin_prefetch(&stacks->slots[home]);
    __builtin_prefetch(&stacks->slots[(home + USUAL_PROBES) & slot_mask(stacks)]);
}

StackTip stacks_descend(Stacks *stacks, StackTip tip, const RowId *frames, size_t count)
{
    RowId callsite = tip.callsite;
    uint32_t hash = tip.hash;
    size_t depth = tip.frame_count;
    for (; count-- > 0; depth++) {
        hash = stacks_extend_hash(hash, frames[count]);
        CallsiteSlot *slot = probe(stacks, callsite, frames[count], hash);
        callsite = LIKELY(slot->number)
                       ? slot->number - 1
                       : add_callsite(stacks, slot, callsite, frames[count], hash, depth);
    }
    return (StackTip){callsite, hash, depth};
}

static StackTip tip_of(Stacks *stacks, RowId callsite)
{
    if (callsite == NO_ROW)
        return STACK_EMPTY;
    while (stacks->hashes.len <= callsite) {
        CallsiteRow row = stack_profile_callsite_row(stacks->model, (RowId)stacks->hashes.len);
        uint32_t hash = row.parent_id == NO_ROW ? 0 : stacks->hashes.items[row.parent_id];
        VEC_PUSH(stacks->arena, &stacks->hashes, stacks_extend_hash(hash, row.frame_id));
    }
    return (StackTip){callsite, stacks->hashes.items[callsite],
                      (size_t)stack_profile_callsite_depth(stacks->model, callsite) + 1};
}

RowId stacks_callsite(Stacks *stacks, RowId parent, RowId frame)
{
    return stacks_descend(stacks, tip_of(stacks, parent), &frame, 1).callsite;
}

RowId stacks_path(Stacks *stacks, const RowId *frames, size_t count)
{
    return stacks_descend(stacks, STACK_EMPTY, frames, MIN_OF(count, (size_t)STACKS_MAX_DEPTH))
        .callsite;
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
