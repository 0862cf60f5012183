/* What the packets of one writer share: defaults and interned data. Each time the writer clears
 * that state a new Sequence begins, and the old one stays readable until the import ends, so a
 * queued payload still means what it did. */
#pragma once

#include "base/intmap.h"
#include "codec/perfetto/packet_fields.h"
#include "model/model.h"

typedef struct {
    Bytes message;
    uint64_t cached; /* For whoever reads this kind of entry; it starts as zero. */
} Interned;

typedef struct {
    uint32_t field;
    /* Writers count iids up from 1, so nearly all entries are in the array, by iid. */
    VEC(Interned) dense;
    IntMap sparse;
    size_t count;
} InternedKind;

typedef struct {
    const void *owner;
    void *state;
} SequenceState;

typedef struct Sequence {
    uint32_t id;    /* trusted_packet_sequence_id */
    uint32_t index; /* Counts up over all Sequences. */
    /* False until the first clear, and from a loss of packets on. In file order only. */
    bool is_valid;
    bool has_first_packet; /* The trace holds the first packet that the writer wrote. */
    Bytes defaults;        /* The latest TracePacketDefaults. */
    uint32_t default_clock;
    int64_t last_ts;           /* Of its latest packet; CELL_NULL before the first. */
    struct Sequence *previous; /* The same writer before the clear, or NULL. */

    Arena *arena;
    VEC(InternedKind) interned;
    VEC(SequenceState) states;
} Sequence;

/* Both copy what they are given. */
void sequence_set_defaults(Sequence *sequence, Bytes defaults);
void sequence_add_interned(Sequence *sequence, Bytes interned_data);
/* One entry, for old packets that carry theirs outside InternedData. The first of an iid wins. */
void sequence_intern(Sequence *sequence, uint32_t field, Bytes message);

/* The entry of an InternedData field, or NULL. It may move when the Sequence gets another. */
Interned *sequence_find(const Sequence *sequence, uint32_t field, uint64_t iid);
/* For entries whose field 2 is a name; it uses their `cached`. NO_STR if there is none. */
StrId sequence_text(const Sequence *sequence, Model *model, uint32_t field, uint64_t iid);

/* `size` bytes, zeroed at first, that `owner` (any address) keeps with this Sequence. */
void *sequence_state(Sequence *sequence, const void *owner, size_t size);
