#include "import/perfetto/sequence.h"

#include "codec/proto.h"

/* Several times as many as InternedData has. */
enum { MAX_INTERNED_KINDS = 256 };
/* The array of a kind may have this many slots for each entry. */
enum { DENSE_SLACK = 4 };

void sequence_set_defaults(Sequence *sequence, Bytes defaults)
{
    sequence->defaults = arena_copy(sequence->arena, defaults);
    sequence->default_clock = (uint32_t)proto_find(defaults, DEFAULTS_CLOCK).value;
}

static InternedKind *find_kind(const Sequence *sequence, uint32_t field)
{
    for (size_t i = 0; i < sequence->interned.len; i++)
        if (sequence->interned.items[i].field == field)
            return &sequence->interned.items[i];
    return NULL;
}

static inline Interned *find_entry(const InternedKind *kind, uint64_t iid)
{
    if (LIKELY(iid < kind->dense.len && kind->dense.items[iid].message.ptr))
        return &kind->dense.items[iid];
    return (Interned *)(uintptr_t)intmap_get(&kind->sparse, iid, 0);
}

void sequence_intern(Sequence *sequence, uint32_t field, Bytes message)
{
    Arena *arena = sequence->arena;
    InternedKind *kind = find_kind(sequence, field);
    if (!kind && sequence->interned.len >= MAX_INTERNED_KINDS)
        return;
    if (!kind) {
        VEC_PUSH(arena, &sequence->interned, (InternedKind){field});
        kind = &VEC_LAST(&sequence->interned);
    }
    uint64_t iid = proto_find(message, ENTRY_IID).value;
    if (find_entry(kind, iid))
        return;
    Interned *entry;
    if (iid <= DENSE_SLACK * ++kind->count) {
        VEC_EXTEND_TO(arena, &kind->dense, iid + 1);
        entry = &kind->dense.items[iid];
    } else {
        entry = ARENA_NEW(arena, Interned);
        intmap_put(arena, &kind->sparse, iid, (uintptr_t)entry);
    }
    entry->message = arena_copy(arena, message);
}

void sequence_add_interned(Sequence *sequence, Bytes interned_data)
{
    ProtoReader reader = proto_reader(interned_data);
    for (ProtoField field; proto_next(&reader, &field);)
        if (field.type == PROTO_BYTES)
            sequence_intern(sequence, field.number, field.bytes);
}

Interned *sequence_find(const Sequence *sequence, uint32_t field, uint64_t iid)
{
    const InternedKind *kind = find_kind(sequence, field);
    return kind ? find_entry(kind, iid) : NULL;
}

StrId sequence_text(const Sequence *sequence, Model *model, uint32_t field, uint64_t iid)
{
    Interned *entry = sequence_find(sequence, field, iid);
    if (!entry)
        return NO_STR;
    if (UNLIKELY(entry->cached == 0))
        entry->cached = model_intern(model, proto_find(entry->message, ENTRY_TEXT).bytes).index;
    return (StrId){(uint32_t)entry->cached};
}

void *sequence_state(Sequence *sequence, const void *owner, size_t size)
{
    for (size_t i = 0; i < sequence->states.len; i++)
        if (sequence->states.items[i].owner == owner)
            return sequence->states.items[i].state;
    void *state = arena_alloc(sequence->arena, 1, size);
    VEC_PUSH(sequence->arena, &sequence->states, (SequenceState){owner, state});
    return state;
}
